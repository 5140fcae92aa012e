"""What the hunt's processes tell each other. None of it needs the DSL."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

RIGHT, REFUSED = "right", "refused"
UNTRIED = "untried"  # the release lacks a name that the case uses, or its check can't tell
WRONG, CRASH, HANG = "wrong", "crash", "hang"
REJECTED = "rejected"  # a refusal, in a subject whose every case must be accepted


@dataclass(frozen=True)
class Outcome:
    kind: str
    symptom: str = ""  # one line
    answer: Any = None  # the DSL's wrong result, as plain values
    check: int = -1  # the one of `case.checks()` that a script must hold
    data: str | None = None  # and its trial or part
    bugs: tuple[str, ...] = ()  # the known bugs that the check itself takes it for

    @property
    def failed(self) -> bool:
        return self.kind not in (RIGHT, REFUSED, UNTRIED)


@dataclass(frozen=True)
class Signature:
    """What tells one bug from another."""

    subject: str
    kind: str
    wording: str  # of the symptom
    traits: frozenset[str]  # of the case

    def covers(self, other: "Signature") -> bool:
        """The other fails alike, and has all that this one has. So it may well be the same bug."""
        alike = (self.subject, self.kind, self.wording) == (other.subject, other.kind, other.wording)
        return alike and self.traits <= other.traits


@dataclass(frozen=True)
class Failure:
    operation: str
    index: int  # among the subject's cases for the seed
    case: str
    outcome: Outcome
    signature: Signature

    @property
    def subject(self) -> str:
        return self.signature.subject


@dataclass
class Tally:
    tried: Counter[str] = field(default_factory=Counter)  # by operation
    right: Counter[str] = field(default_factory=Counter)
    refused: Counter[str] = field(default_factory=Counter)
    failed: Counter[str] = field(default_factory=Counter)  # but for the known bugs
    known: Counter[str] = field(default_factory=Counter)  # by the ledger's entry
    seconds: float = 0
    cpu_seconds: float = 0  # which other work on the machine does not stretch

    def add(self, other: "Tally") -> None:
        for name, value in vars(other).items():
            setattr(self, name, getattr(self, name) + value)
