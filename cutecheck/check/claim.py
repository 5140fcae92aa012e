"""A check: one claim about a case, with how it is tried and how it is written into a script."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from cutecheck.check.case import Case
from cutecheck.check.mismatch import CheckError
from cutecheck.check.script import Script
from cutecheck.check.workbench import Workbench
from cutecheck.results.record import Depth


class NotTriedError(Exception):
    """The check can't tell here, for the reason in the message. Its test counts as not run."""


@dataclass(frozen=True)
class ExpectedBug:
    """On the releases that its entry names, it must show. On the others it means nothing."""

    name: str  # of the script in repro/
    symptom: str  # a pattern, which is searched for in the failure's message


@dataclass(frozen=True)
class Part:
    """One of many things that a check tried together, such as an operator on one pair of types."""

    name: str
    fault: str = ""
    bugs: Sequence[ExpectedBug] = ()


@dataclass(frozen=True)
class Evidence:
    compared: int  # values, instructions or whatever else was held against the reference
    notes: Sequence[str] = ()
    parts: Sequence[Part] = ()


@dataclass(frozen=True)
class Check(ABC):
    depth: ClassVar[Depth]

    case: Case
    bugs: Sequence[ExpectedBug] = field(default=(), kw_only=True)  # those that fail it as a whole

    @abstractmethod
    def attempt(self, workbench: Workbench) -> Evidence:
        """Raise CheckError where the DSL is wrong, or say so in the evidence's parts."""

    @abstractmethod
    def script(self, data: str | None) -> Script:
        """`data` names the one trial or part to hold."""

    def perform(self, workbench: Workbench) -> Evidence:
        evidence = self.attempt(workbench)
        if evidence.compared < 1 and not any(part.fault for part in evidence.parts):
            raise CheckError(f"the {type(self).__name__} of {self.case.id} compared nothing")
        return evidence
