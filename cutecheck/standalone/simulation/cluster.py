"""One cluster's memory, barriers and copies in flight, and the order in which its threads run."""

import heapq
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from cutecheck.standalone.simulation.barriers import CountingBarrier
from cutecheck.standalone.simulation.listing import PtxListing, SimulatedFaultError, parameter_address

UNWRITTEN_WORD = 0x7BADC0DE


class SimulatedLaunch(NamedTuple):
    cluster: tuple[int, int]  # it is the whole grid
    threads: int  # of a block
    box_words: int = (
        32  # what one TMA instruction moves. A tensor map is taken as its memory, in one dimension.
    )


class SimulatedCluster:
    """Of the threads that can run, the first always does, or the last: as unfair as a GPU may be.

    When the first do, a load lands at once, and so overwrites what is still in use if it can. Otherwise, and
    for a store, a copy is made only when nothing else can go on.
    """

    def __init__(
        self, listing: PtxListing, launch: SimulatedLaunch, arrays: list[list[int]], is_eager: bool
    ) -> None:
        self.listing, self.launch, self.is_eager = listing, launch, is_eager
        self.blocks = launch.cluster[0] * launch.cluster[1]
        self.living = [launch.threads] * self.blocks
        self.memory: dict[int, int] = {}
        for position, words in enumerate(arrays):
            self.memory.update({parameter_address(position) + 4 * i: word for i, word in enumerate(words)})
        for rank in range(self.blocks):
            self.memory.update({self.shared(x, rank): UNWRITTEN_WORD for x in listing.shared_words})
        self.barriers: dict[Any, CountingBarrier] = {}
        self.in_flight: deque[Callable[[], None]] = deque()
        self.runnable: list[tuple[int, Iterator[CountingBarrier | None]]] = []

    def shared(self, address: int, rank: int) -> int:
        """The cluster's address for a block's."""
        return rank + 1 << 24 | address % 2**24

    def require_alive(self, address: int) -> None:
        if address not in self.memory:
            raise SimulatedFaultError(f"an access to {address:#x} is outside every array")
        if address < 2**32 and not self.living[(address >> 24) - 1]:
            raise SimulatedFaultError(
                f"the shared memory of block {(address >> 24) - 1} is used after it ended"
            )

    def copy(self, source: int, target: int, words: int) -> None:
        for offset in range(0, 4 * words, 4):
            self.require_alive(source + offset)
            self.require_alive(target + offset)
            self.memory[target + offset] = self.memory[source + offset]

    def start_load(self, land: Callable[[], None]) -> None:
        if self.is_eager:
            land()
        else:
            self.in_flight.append(land)

    def mbarrier(self, address: int) -> CountingBarrier:
        self.require_alive(address)
        if address not in self.barriers:
            raise SimulatedFaultError(f"the mbarrier at {address:#x} is used before it is initialised")
        return self.barriers[address]

    def signal(self, barrier: CountingBarrier, arrivals: int, awaited_bytes: int = 0) -> None:
        for thread in barrier.signal(arrivals, awaited_bytes):
            heapq.heappush(self.runnable, thread)

    def run(self, threads: list[Iterator[CountingBarrier | None]]) -> None:
        """A thread yields the barrier that it waits at, or nothing where another may take over."""
        self.runnable = list(enumerate(threads if self.is_eager else threads[::-1]))
        while self.runnable or self.in_flight:
            if not self.runnable:
                self.in_flight.popleft()()
                continue
            thread = heapq.heappop(self.runnable)
            for barrier in thread[1]:
                if barrier:
                    barrier.waiting.append(thread)
                else:
                    heapq.heappush(self.runnable, thread)
                break
        if stuck := [str(barrier) for barrier in self.barriers.values() if barrier.waiting]:
            raise SimulatedFaultError(f"it would hang at {' and '.join(stuck[:3])}")
        for barrier in self.barriers.values():
            # 4.3's producer_tail ends with a whole acquire, whose bytes never come. That does no harm.
            if 0 < barrier.arrived < barrier.count or barrier.awaited_bytes < 0:
                raise SimulatedFaultError(f"it ends in the middle of a phase of {barrier}")
