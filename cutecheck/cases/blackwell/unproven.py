"""Cases of the run depth that have never run on hardware, and say so."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace

from cutecheck.base.targets import Capability
from cutecheck.check.case import Case, Trial
from cutecheck.check.claim import Check, Evidence, ExpectedBug
from cutecheck.check.kinds.ptx import ptx_script
from cutecheck.check.kinds.values import ValuesCheck
from cutecheck.check.mismatch import CheckError
from cutecheck.check.script import Script, refuse_data
from cutecheck.check.workbench import Workbench
from cutecheck.standalone.batches import lacking_fault

NEVER_RUN = "Blackwell's run-depth tests assemble, but had never yet run on hardware when they were released"
DOUBT = "This test had never run on hardware when it was released, so the test itself may be at fault."


@dataclass(frozen=True)
class Assembles(Check):
    depth = "compile"

    opcodes: tuple[str, ...]  # the start of each that must occur

    def attempt(self, workbench: Workbench) -> Evidence:
        if fault := lacking_fault(workbench.build(self.case).ptx, list(self.opcodes)):
            raise CheckError(fault)
        return Evidence(len(self.opcodes), [NEVER_RUN])

    def script(self, data: str | None) -> Script:
        refuse_data(data)
        remark, right = (
            "RIGHT holds the start of each opcode that must occur.",
            f"RIGHT = {list(self.opcodes)}",
        )
        return ptx_script(self.case, remark, [lacking_fault], [right], ["fault = lacking_fault(ptx, RIGHT)"])


class UnprovenValues(ValuesCheck):
    def attempt(self, workbench: Workbench) -> Evidence:
        try:
            evidence = super().attempt(workbench)
        except Exception as error:
            error.args = (f"{error}\n\n{DOUBT}",)
            raise
        return replace(evidence, notes=[*evidence.notes, NEVER_RUN])

    def script(self, data: str | None) -> Script:
        script = super().script(data)
        return replace(script, remarks=[DOUBT, *script.remarks])


class UnprovenCase(Case):
    """Its inputs are small whole numbers and powers of two, so no rounding comes into any sum."""

    bugs: tuple[ExpectedBug, ...] = ()

    @abstractmethod
    def opcodes(self) -> tuple[str, ...]: ...

    @abstractmethod
    def trial(self) -> Trial: ...

    def trials(self, card: Capability) -> Iterator[Trial]:
        yield self.trial()

    def checks(self) -> list[Check]:
        return [
            Assembles(self, self.opcodes(), bugs=self.bugs),
            UnprovenValues(self, self.trials, bugs=self.bugs),
        ]
