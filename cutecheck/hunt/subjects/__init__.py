"""The table of subjects. A subject's own code is imported only where its cases are tried."""

import pkgutil
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from cutecheck.hunt.choices import RandomChoices
from cutecheck.hunt.findings import CRASH, REFUSED, REJECTED

if TYPE_CHECKING:
    from cutecheck.hunt.method import Method


@dataclass(frozen=True)
class Subject:
    name: str
    code: str  # its `Method`, as module:NAME in this folder
    share: int  # of the time
    pace: float  # about as many cases as a core tries in a second
    needs: str = ""  # "host" if it runs code on the CPU, or the marker of a GPU
    refusal: str = REFUSED  # what one counts as. Any other kind, such as REJECTED, is a finding.
    every_operation: bool = False  # the hunt can't pass if the DSL refuses all of one operation

    @property
    def method(self) -> "Method":
        return pkgutil.resolve_name(f"{__name__}.{self.code}")

    def operation(self, index: int) -> str:
        operations = self.method.operations
        return operations[index % len(operations)]

    def case(self, seed: int, index: int) -> tuple[Any, list[int]]:
        """The first legal draw, and the choices that give it. Nothing else has a say in it."""
        method, operation = self.method, self.operation(index)
        choices = RandomChoices(seed, self.name, index)
        while (case := method.legal_draw(choices, operation)) is None:
            choices.made.clear()
        return case, choices.made


SUBJECTS = {
    subject.name: subject
    for subject in (
        Subject("algebra", "algebra:STATIC", share=3, pace=600, every_operation=True),
        Subject("run-time", "algebra:RUN_TIME", share=4, pace=50, needs="host"),
        Subject("any-composition", "algebra:ANY_COMPOSITION", share=1, pace=300),
        Subject("mma", "partitions:MMA", share=1, pace=30, refusal=CRASH),
        Subject("copy", "partitions:COPY", share=1, pace=30, refusal=CRASH),
        Subject("tensors", "tensors:TENSORS", share=3, pace=50, needs="host", refusal=REJECTED),
        Subject("programs", "programs:PROGRAMS", share=6, pace=12, needs="host", refusal=REJECTED),
        Subject("pipeline", "pipelines:PIPELINE", share=9, pace=1, needs="sm_90a"),
    )
}
