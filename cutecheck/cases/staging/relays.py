"""Tiles handed from warp to warp by an order barrier, or by named barriers."""

from dataclasses import dataclass

import numpy as np

from cutecheck.cases.staging.rings import STAGES, initialised
from cutecheck.cases.staging.staged import StagedCase
from cutecheck.check.case import Operand
from cutecheck.check.claim import ExpectedBug
from cutecheck.host.release import release
from cutecheck.standalone.simulation.cluster import SimulatedLaunch
from kernels.staging.relays import NamedRelay, OrderedRelay

ALIGNED_WAITS = {
    "wait_unaligned": "named_barrier_wait_unaligned_is_aligned",
    "pipeline.wait_unaligned": "pipeline_wait_unaligned_is_aligned",
}


@dataclass(frozen=True)
class RelayCase(StagedCase):
    def operands(self) -> tuple[Operand, ...]:
        return tuple(Operand(name, "s32", (self.tiles, 32), axes=("tile", "lane")) for name in ("in", "out"))


@dataclass(frozen=True)
class OrderedRelayCase(RelayCase):
    kernel: OrderedRelay

    @property
    def id(self) -> str:
        return f"PipelineOrder-s{self.kernel.stages}-w{self.kernel.warps}"

    @property
    def instruction(self) -> str:
        return "PipelineOrder"

    @property
    def launch(self) -> SimulatedLaunch:
        return SimulatedLaunch((1, 1), 32 * self.kernel.warps)

    def barriers(self, target: str) -> set[str]:
        return {*initialised(32), "bar.sync 0"}

    def output(self, *inputs: np.ndarray) -> np.ndarray:
        words = inputs[0]
        for warp in range(1, self.kernel.warps):
            words = 3 * words + warp
        return words


@dataclass(frozen=True)
class NamedRelayCase(RelayCase):
    kernel: NamedRelay

    @property
    def id(self) -> str:
        return f"NamedBarrier-s{self.kernel.stages}-{self.kernel.arriving}-{self.kernel.waiting}"

    @property
    def instruction(self) -> str:
        return "NamedBarrier"

    @property
    def needs(self) -> str:
        return "sm_80"

    @property
    def launch(self) -> SimulatedLaunch:
        return SimulatedLaunch((1, 1), 96)

    @property
    def bugs(self) -> list[ExpectedBug]:
        uncallable = ExpectedBug("pipeline_wait_uncallable", r"wait\(\) takes 0 |'loc'")
        return [uncallable] if self.kernel.waiting == "pipeline.wait" else []

    @property
    def ptx_bugs(self) -> list[ExpectedBug]:
        name = ALIGNED_WAITS.get(self.kernel.waiting)
        return [ExpectedBug(name, r"^the PTX has an unasked bar\.sync 1\d 64")] if name else []

    def barriers(self, target: str) -> set[str]:
        """`bar` is for warps that have not diverged, so an unaligned form must be `barrier`."""
        forms = {"arrive": self.kernel.arriving, "sync": self.kernel.waiting}
        aligned = [how for how, name in forms.items() if not name.endswith("unaligned")]
        in_registers = release().version.startswith(("4.4.", "4.5."))  # only the simulation tells those
        numbers = ["r"] if in_registers else list(map(str, range(16 - 2 * self.kernel.stages, 16)))
        return {"bar.sync 0", *(f"bar.{how} {number} 64" for how in aligned for number in numbers)}

    def output(self, *inputs: np.ndarray) -> np.ndarray:
        return inputs[0][:, ::-1]


NAMED_FORMS = [
    ("arrive", "sync"),
    ("arrive", "wait"),
    ("arrive_unaligned", "wait_unaligned"),
    ("pipeline.arrive", "pipeline.arrive_and_wait"),
    ("pipeline.arrive", "pipeline.wait"),
    ("pipeline.arrive_unaligned", "pipeline.wait_unaligned"),
]
RELAY_CASES: list[StagedCase] = [
    *(OrderedRelayCase(OrderedRelay(stages, 2 + (stages - 1) % 3)) for stages in STAGES),
    # A block has 16 barriers, of which the first is its own.
    *(NamedRelayCase(NamedRelay(stages, "arrive", "arrive_and_wait")) for stages in (1, 4, 7)),
    *(NamedRelayCase(NamedRelay(2, *form)) for form in NAMED_FORMS),
]
