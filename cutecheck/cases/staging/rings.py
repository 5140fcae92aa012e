"""A producer and its consumers round a ring of 1 to 8 stages, in each way that a kernel may drive them."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from cutecheck.cases.copies.tma import MBARRIER_FENCE
from cutecheck.cases.staging.staged import StagedCase
from cutecheck.check.case import Operand
from cutecheck.check.claim import ExpectedBug
from cutecheck.standalone.simulation.cluster import SimulatedLaunch
from kernels.staging.ring import RING_CONSUMERS, RING_THREADS
from kernels.staging.thread_ring import ThreadRing
from kernels.staging.tma_rings import TmaLoadRing, TmaStoreRing

STAGES = range(1, 9)
STYLES = ("states", "tokens", "handles", "participants", "returned")
SETUP_API = {
    "warps": ("cutlass.pipeline.Agent.Warp",),
    "reserved": ("cutlass.pipeline.alloc_reserved_mbarrier",),
}
OUTPUT_AXES = ("block", "consumer", "tile", "lane")


def initialised(*counts: int) -> set[str]:
    return {MBARRIER_FENCE, *(f"mbarrier.init.b64 [] {count}" for count in counts)}


@dataclass(frozen=True)
class RingCase(StagedCase):
    @property
    def api(self) -> tuple[str, ...]:
        return SETUP_API.get(self.kernel.setup, ())

    @property
    def bugs(self) -> list[ExpectedBug]:
        refused = ExpectedBug("pipeline_own_handle_refused", "ResourceHandle does not belong")
        return [refused] if self.kernel.style == "returned" else []


@dataclass(frozen=True)
class ThreadRingCase(RingCase):
    kernel: ThreadRing

    @property
    def id(self) -> str:
        return f"{self.kernel.kind}-s{self.kernel.stages}-{self.kernel.style}-{self.kernel.setup}"

    @property
    def instruction(self) -> str:
        return self.kernel.kind

    @property
    def launch(self) -> SimulatedLaunch:
        return SimulatedLaunch((1, 1), RING_THREADS)

    def operands(self) -> tuple[Operand, ...]:
        output = Operand("out", "s32", (1, RING_CONSUMERS, self.tiles, 32), axes=OUTPUT_AXES)
        return Operand("in", "s32", (self.tiles, 32)), output

    def barriers(self, target: str) -> set[str]:
        copied = {"cp.async.mbarrier.arrive.noinc.b64 []"} if self.kernel.kind == "PipelineCpAsync" else set()
        return {*initialised(32, 32 * RING_CONSUMERS), "bar.sync 0", *copied}

    def output(self, *inputs: np.ndarray) -> np.ndarray:
        return np.broadcast_to(inputs[0][:, ::-1], self.operands()[-1].shape)


@dataclass(frozen=True)
class TmaLoadRingCase(RingCase):
    kernel: TmaLoadRing

    @property
    def id(self) -> str:
        kernel, (m, n) = self.kernel, self.kernel.cluster
        return f"PipelineTmaAsync-s{kernel.stages}-{kernel.style}-{kernel.setup}-{m}x{n}-{kernel.operands}"

    @property
    def instruction(self) -> str:
        return "PipelineTmaAsync"

    @property
    def launch(self) -> SimulatedLaunch:
        return SimulatedLaunch(self.kernel.cluster, RING_THREADS)

    @property
    def parameters(self) -> list[str]:
        return list(self.kernel.operands)

    def operands(self) -> tuple[Operand, ...]:
        m, n = self.kernel.cluster
        return (
            Operand("A", "s32", (m, self.tiles, n, 32)),
            Operand("B", "s32", (n, self.tiles, m, 32)),
            Operand("out", "s32", (m * n, RING_CONSUMERS, self.tiles, 32), axes=OUTPUT_AXES),
        )

    def barriers(self, target: str) -> set[str]:
        """Each consumer warp releases a stage to every block that wrote into it."""
        (m, n), loaded = self.kernel.cluster, self.kernel.operands
        writers = {"A": n, "B": m, "AB": m + n - 1}[loaded]
        rows = {"A": n, "B": m, "AB": m + n}[loaded]
        arriving = "barrier.cluster.arrive" + ".relaxed" * (self.kernel.setup != "deferred")
        ready = {arriving, "barrier.cluster.wait"} if m * n > 1 else {"bar.sync 0"}
        expecting = f"mbarrier.arrive.expect_tx.b64 r [] {rows * 32 * 4}"
        return {*initialised(1, writers * RING_CONSUMERS), *ready, expecting}

    def output(self, *inputs: np.ndarray) -> np.ndarray:
        a, b = (x.sum(axis=2) * (name in self.kernel.operands) for name, x in zip("AB", inputs, strict=True))
        by_block = (a[None] + b[:, None]).reshape(-1, 1, self.tiles, 32)  # blocks count along M first
        return np.broadcast_to(by_block[..., ::-1], self.operands()[-1].shape)


@dataclass(frozen=True)
class TmaStoreRingCase(StagedCase):
    kernel: TmaStoreRing

    @property
    def id(self) -> str:
        return f"PipelineTmaStore-s{self.kernel.stages}"

    @property
    def instruction(self) -> str:
        return "PipelineTmaStore"

    @property
    def launch(self) -> SimulatedLaunch:
        return SimulatedLaunch((1, 1), 32)

    def operands(self) -> tuple[Operand, ...]:
        return tuple(Operand(name, "s32", (self.tiles, 32), axes=("tile", "lane")) for name in ("in", "out"))

    def barriers(self, target: str) -> set[str]:
        waits = {f"cp.async.bulk.wait_group.read {left}" for left in (self.kernel.stages - 1, 0)}
        return {"cp.async.bulk.commit_group", *waits}

    def output(self, *inputs: np.ndarray) -> np.ndarray:
        return inputs[0][:, ::-1]


THREAD_KINDS = ("PipelineAsync", "PipelineCpAsync")
CLUSTERS = [
    ((1, 2), "AB", "deferred"),
    ((2, 2), "AB", "threads"),
    ((2, 2), "AB", "warps"),
    ((2, 2), "A", "warps"),
    ((2, 2), "B", "threads"),
    ((4, 2), "AB", "deferred"),
]


def style_for(stages: int, turn: int) -> str:
    """Each class meets every count of stages and every style, and not every pair of them."""
    return STYLES[(stages + turn) % len(STYLES)]


RING_CASES: list[StagedCase] = [
    *(
        ThreadRingCase(ThreadRing(stages, style_for(stages, turn), kind))
        for (turn, kind), stages in product(enumerate(THREAD_KINDS, 2), STAGES)
    ),
    *(
        ThreadRingCase(ThreadRing(3, "states", kind, setup))
        for kind, setup in product(THREAD_KINDS, ("warps", "deferred", "reserved"))
    ),
    *(TmaLoadRingCase(TmaLoadRing(stages, style_for(stages, 1), (1, 1))) for stages in STAGES),
    *(TmaLoadRingCase(TmaLoadRing(stages, style_for(stages, 0), (2, 1))) for stages in STAGES),
    *(TmaLoadRingCase(TmaLoadRing(1, "states", *options)) for options in CLUSTERS),
    *(TmaStoreRingCase(TmaStoreRing(stages)) for stages in STAGES),
]
