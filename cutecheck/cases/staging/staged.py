"""What every pipeline's case has: its barriers in the PTX, and its data, simulated and on a GPU."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cutecheck.base.targets import Capability
from cutecheck.check.case import Case, Trial
from cutecheck.check.claim import Check, Evidence, ExpectedBug, NotTriedError
from cutecheck.check.kinds.ptx import PtxCheck, ptx_script
from cutecheck.check.kinds.values import ValuesCheck
from cutecheck.check.mismatch import CheckError
from cutecheck.check.script import Script, refuse_data
from cutecheck.check.workbench import Workbench
from cutecheck.standalone.simulation.cluster import SimulatedLaunch
from cutecheck.standalone.simulation.judging import simulation_fault
from cutecheck.standalone.simulation.listing import NotFollowedError

BARRIER_PTX = (
    r"mbarrier\.(init|arrive\.expect_tx)|fence\.mbarrier|bar\.(sync|arrive)|barrier\.cluster"
    r"|cp\.async\.(mbarrier|bulk\.(commit|wait))"
)


@dataclass(frozen=True)
class StagedCase(Case):
    """Its operands are words of 32 bits, and the last is the output."""

    @property
    def needs(self) -> str:
        return "sm_90"

    @property
    def tiles(self) -> int:
        """Three times round the ring, and into a fourth."""
        return int(3 * self.kernel.stages + 1)

    @property
    @abstractmethod
    def launch(self) -> SimulatedLaunch: ...

    @property
    def parameters(self) -> list[str]:
        """The inputs that the kernel itself is given, in order."""
        return [operand.name for operand in self.operands()[:-1]]

    @property
    def bugs(self) -> list[ExpectedBug]:
        """Those that stop its compile."""
        return []

    @property
    def ptx_bugs(self) -> list[ExpectedBug]:
        """Those that only the barriers' spelling shows."""
        return []

    @abstractmethod
    def barriers(self, target: str) -> set[str]:
        """The lines of its PTX that BARRIER_PTX watches."""

    @abstractmethod
    def output(self, *inputs: np.ndarray) -> np.ndarray: ...

    def checks(self) -> list[Check]:
        bugs = self.bugs
        return [
            PtxCheck(self, BARRIER_PTX, self.barriers, bugs=[*bugs, *self.ptx_bugs]),
            SimulationCheck(self, bugs=bugs),
            ValuesCheck(self, self.trials, bugs=bugs),
        ]

    def trials(self, card: Capability | None = None) -> Iterator[Trial]:
        rng, (*sources, result) = self.rng(), self.operands()
        inputs = {x.name: rng.integers(1, 1000, x.shape, np.int32) for x in sources}
        yield Trial("random", inputs, {result.name: self.output(*inputs.values()).astype(np.int32)})


@dataclass(frozen=True)
class SimulationCheck(Check):
    """The PTX, run on the CPU under the least fair schedules, neither hangs nor loses a word."""

    depth = "compile"

    case: StagedCase

    def words(self) -> tuple[list[list[int]], list[int]]:
        trial = next(self.case.trials())
        (right,) = trial.expected.values()
        return [trial.inputs[name].ravel().tolist() for name in self.case.parameters], right.ravel().tolist()

    def attempt(self, workbench: Workbench) -> Evidence:
        inputs, right = self.words()
        try:
            fault = simulation_fault(workbench.build(self.case).ptx, self.case.launch, inputs, right)
        except NotFollowedError as unknown:
            raise NotTriedError(f"the simulation has no model of {unknown}") from None
        if fault:
            raise CheckError(fault)
        return Evidence(len(right))

    def script(self, data: str | None) -> Script:
        refuse_data(data)
        inputs, right = self.words()
        return ptx_script(
            self.case,
            "It runs the PTX on the CPU, thread by thread, with a model of the barriers and the copies.",
            helpers=[simulation_fault, NotFollowedError],
            constants=[
                f"LAUNCH = {self.case.launch!r}",
                f"INPUTS = {_tight(inputs)}",
                f"RIGHT = {_tight(right)}",
            ],
            judging=[
                "try:",
                "    fault = simulation_fault(ptx, LAUNCH, INPUTS, RIGHT)",
                "except NotFollowedError as unknown:",
                '    sys.exit(report(f"CANNOT TELL: the simulation has no model of {unknown}"))',
            ],
        )


def _tight(words: object) -> str:
    """The longest script must still fit into an issue."""
    return repr(words).replace(" ", "")
