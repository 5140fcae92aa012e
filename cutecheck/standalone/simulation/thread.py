"""One thread's way through the PTX."""

import functools
import re
from collections.abc import Callable, Iterator
from typing import Any

from cutecheck.standalone.simulation.barriers import CountingBarrier
from cutecheck.standalone.simulation.cluster import SimulatedCluster
from cutecheck.standalone.simulation.integers import integer_operation
from cutecheck.standalone.simulation.listing import NotFollowedError, SimulatedFaultError

MOST_STEPS = 50_000
Waits = Iterator[CountingBarrier | None]
THREAD_METHODS = {  # by how the opcode starts. All else is arithmetic.
    r"(ld|st)\.(global|shared)(::\w+)?\.[bsu]32": "access",
    r"mapa": "map_address",
    r"mbarrier\.init": "initialise",
    r"mbarrier\.arrive\.": "arrive",
    r"mbarrier\.(try|test)_wait\.parity": "try_wait",
    r"bar\.warp\.sync|elect\.sync|shfl\.sync\.idx": "meet_warp",
    r"barrier\.cluster": "meet_cluster",
    r"bar(rier)?\.(cta\.)?(sync|arrive)": "meet_block",
    r"cp\.async\.c[ag]|cp\.async\.mbarrier\.arrive\.noinc": "copy_async",
    r"cp\.async\.bulk\.tensor\.1d\.shared": "load_box",
    r"cp\.async\.bulk\.(tensor\.1d\.global|commit_group|wait_group)": "store_box",
    r"fence|prefetch": "ignore",
}


@functools.cache
def thread_method(opcode: str) -> str:
    return next((name for start, name in THREAD_METHODS.items() if re.match(start, opcode)), "")


class SimulatedThread:
    def __init__(self, cluster: SimulatedCluster, rank: int, index: int, warp: list[Any]) -> None:
        self.cluster, self.rank, self.index, self.warp = cluster, rank, index, warp
        (across, down), threads = cluster.launch.cluster, cluster.launch.threads
        places = {"tid": (index, 0, 0), "ntid": (threads, 1, 1)}
        places |= {"ctaid": (rank % across, rank // across, 0), "nctaid": (across, down, 1)}
        self.registers = {f"%{name}.{x}": places[name][i] for name in places for i, x in enumerate("xyz")}
        self.registers |= {"%laneid": index % 32, "%cluster_ctarank": rank, **cluster.listing.symbols}
        self.store_groups: list[list[Callable[[], None]]] = [[]]  # the last is not committed yet
        self.last_refusal: Any = None
        self.cluster_phase = self.offered = 0

    def run(self) -> Waits:
        (steps, labels, *_), position = self.cluster.listing, 0
        for _ in range(MOST_STEPS):
            guard, opcode, operands = steps[position]
            position += 1
            if guard and bool(self.value(guard.lstrip("!"))) == guard.startswith("!"):
                continue
            if opcode in ("ret", "exit"):
                if any(self.store_groups):
                    raise SimulatedFaultError("a thread ends while TMA may still read its shared memory")
                self.cluster.living[self.rank] -= 1
                return
            if opcode.startswith("bra"):
                position = labels[operands[0]]
            elif method := thread_method(opcode):
                yield from getattr(self, method)(opcode, *operands) or ()
            else:
                self.registers[operands[0]] = integer_operation(opcode)(*map(self.value, operands[1:]))
        raise SimulatedFaultError(f"thread {self.index} has not ended after {MOST_STEPS} steps")

    def value(self, text: str) -> int:
        if text not in self.registers:
            if re.fullmatch(r"%(p|r|rs|rd)\d+", text):
                return 0  # the compiler copies registers that it has not set, and never uses them
            if not re.fullmatch(r"\[.*|-?\d+|0x\w+", text):
                raise NotFollowedError(f"the operand {text}")
            if text.startswith("["):
                return sum(map(self.value, text[1:-1].split("+")))
            self.registers[text] = int(text.rstrip("U"), 0)
        return self.registers[text]

    def shared(self, text: str) -> int:
        address = self.value(text) % 2**32
        return address if address >> 24 else self.cluster.shared(address, self.rank)

    def box(self, text: str) -> int:
        tensor_map, coordinate = re.findall(r"[%\w]+", text)
        return self.value(tensor_map) + 4 * self.value(coordinate)

    def ignore(self, *_: str) -> None:
        """Every write is seen at once here, so a fence has nothing to do."""

    def access(self, opcode: str, first: str, second: str) -> None:
        place = second if opcode.startswith("ld") else first
        address = self.shared(place) if "shared" in opcode else self.value(place)
        self.cluster.require_alive(address)
        if opcode.startswith("ld"):
            self.registers[first] = self.cluster.memory[address]
        else:
            self.cluster.memory[address] = self.value(second) % 2**32

    def map_address(self, _: str, result: str, address: str, rank: str) -> None:
        self.registers[result] = self.cluster.shared(self.value(address), self.value(rank))

    def initialise(self, _: str, place: str, count: str) -> None:
        self.cluster.require_alive(address := self.shared(place))
        name = f"mbarrier {address % 2**16 // 8} of block {self.rank}"
        self.cluster.barriers[address] = CountingBarrier(name, self.value(count))

    def arrive(self, opcode: str, _: str, place: str, amount: str = "1") -> Waits:
        change = (1, self.value(amount)) if "expect_tx" in opcode else (self.value(amount), 0)
        self.cluster.signal(self.cluster.mbarrier(self.shared(place)), *change)
        yield None

    def try_wait(self, _: str, result: str, place: str, parity: str, *_limit: str) -> Waits:
        """The first try may fail, as a token's does. The next is a loop's, and waits."""
        barrier = self.cluster.mbarrier(self.shared(place))
        if barrier.phase % 2 == self.value(parity) and self.last_refusal == (barrier.name, barrier.phase):
            yield barrier
        self.registers[result] = int(barrier.phase % 2 != self.value(parity))
        self.last_refusal = None if self.registers[result] else (barrier.name, barrier.phase)

    def meet(self, name: str, count: int, waits: bool = True) -> Waits:
        barrier = self.cluster.barriers.setdefault(name, CountingBarrier(name, count))
        if barrier.arrived and barrier.count != count:
            raise SimulatedFaultError(f"a thread expects {count} threads at {barrier}")
        phase, barrier.count = barrier.phase, count
        self.cluster.signal(barrier, 1)
        yield barrier if waits and barrier.phase == phase else None

    def meet_warp(self, opcode: str, *operands: str) -> Waits:
        name = f"warp {self.index // 32} of block {self.rank}"
        result, _, predicate = operands[0].partition("|")
        if opcode.startswith("shfl"):
            self.offered = self.value(operands[1])
            yield from self.meet(name, 32)
            self.registers[result] = self.warp[self.value(operands[2])].offered
        yield from self.meet(name, 32)
        if opcode.startswith("elect"):
            self.registers[predicate] = int(self.index % 32 == 0)

    def meet_block(self, opcode: str, number: str, count: str = "") -> Waits:
        threads = self.value(count) if count else self.cluster.launch.threads
        return self.meet(f"barrier {self.value(number)} of block {self.rank}", threads, "sync" in opcode)

    def meet_cluster(self, opcode: str) -> Waits:
        name = "the cluster's barrier"
        if "arrive" in opcode:
            self.cluster_phase += 1
            yield from self.meet(name, self.cluster.blocks * self.cluster.launch.threads, waits=False)
        elif not self.cluster_phase:
            raise SimulatedFaultError(f"a thread waits at {name}, where it has not arrived")
        elif self.cluster.barriers[name].phase < self.cluster_phase:
            yield self.cluster.barriers[name]

    def copy_async(self, opcode: str, place: str, *source: str) -> None:
        cluster, target = self.cluster, self.shared(place)
        if "mbarrier" in opcode:
            cluster.start_load(functools.partial(cluster.signal, cluster.mbarrier(target), 1))
        else:
            words = self.value(source[1]) // 4
            cluster.start_load(functools.partial(cluster.copy, self.value(source[0]), target, words))

    def load_box(self, opcode: str, place: str, box: str, barrier: str, *rest: str) -> None:
        cluster, words = self.cluster, self.cluster.launch.box_words
        source, target, landed = self.box(box), self.value(place), self.value(barrier)

        def land(rank: int) -> None:
            cluster.copy(source, cluster.shared(target, rank), words)
            cluster.signal(cluster.mbarrier(cluster.shared(landed, rank)), 0, -4 * words)

        mask = self.value(rest[0]) if "multicast" in opcode else 1 << self.rank
        for rank in range(16):
            if mask >> rank & 1:
                cluster.start_load(functools.partial(land, rank))

    def store_box(self, opcode: str, *operands: str) -> None:
        if "commit" in opcode:
            self.store_groups.append([])
        elif "wait" in opcode:
            while len(self.store_groups) - 1 > self.value(operands[0]):
                for store in self.store_groups.pop(0):
                    store()
        else:
            moved = self.shared(operands[1]), self.box(operands[0]), self.cluster.launch.box_words
            self.store_groups[-1].append(functools.partial(self.cluster.copy, *moved))
