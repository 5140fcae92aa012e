"""Run a kernel under both schedules, and compare what it leaves in its last parameter."""

from cutecheck.standalone.simulation.cluster import UNWRITTEN_WORD, SimulatedCluster, SimulatedLaunch
from cutecheck.standalone.simulation.listing import SimulatedFaultError, parameter_address, read_listing
from cutecheck.standalone.simulation.thread import SimulatedThread


def simulation_fault(ptx: str, launch: SimulatedLaunch, inputs: list[list[int]], right: list[int]) -> str:
    """What is wrong, or nothing. It raises NotFollowedError if it can't tell."""
    listing = read_listing(ptx)
    for is_eager, schedule in ((True, "the first threads run ahead"), (False, "the last threads run ahead")):
        cluster = SimulatedCluster(listing, launch, [*inputs, [UNWRITTEN_WORD] * len(right)], is_eager)
        threads: list[SimulatedThread] = []
        for rank in range(cluster.blocks):
            for first in range(0, launch.threads, 32):
                warp: list[SimulatedThread] = []
                warp += [SimulatedThread(cluster, rank, first + lane, warp) for lane in range(32)]
                threads += warp
        try:
            cluster.run([thread.run() for thread in threads])
        except SimulatedFaultError as fault:
            return f"when {schedule}, {fault}"
        got = [cluster.memory[parameter_address(len(inputs)) + 4 * i] for i in range(len(right))]
        if wrong := [i for i, word in enumerate(right) if got[i] != word]:
            first_wrong = f"word {wrong[0]} is {got[wrong[0]]}, and right is {right[wrong[0]]}"
            return f"when {schedule}, {len(wrong)} of {len(right)} words are wrong: {first_wrong}"
    return ""
