"""What the hunt's processes tell each other. None of it needs the DSL."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

RIGHT, REFUSED, WRONG, CRASH, HANG = "right", "refused", "wrong", "crash", "hang"


@dataclass(frozen=True)
class Outcome:
    kind: str
    symptom: str = ""
    answer: Any = None  # the DSL's wrong result, as plain numbers

    @property
    def failed(self) -> bool:
        return self.kind not in (RIGHT, REFUSED)


@dataclass(frozen=True)
class Failure:
    subject: str
    operation: str
    index: int  # among the subject's cases for the seed
    case: str
    outcome: Outcome

    @property
    def key(self) -> tuple[str, str, str]:
        """Failures with one key are taken for one finding."""
        return self.subject, self.operation, self.outcome.kind


@dataclass
class Tally:
    tried: Counter[str] = field(default_factory=Counter)  # by operation
    refused: Counter[str] = field(default_factory=Counter)
    failed: Counter[str] = field(default_factory=Counter)  # but for the known bugs
    known: Counter[str] = field(default_factory=Counter)  # by the ledger's entry
    seconds: float = 0
    cpu_seconds: float = 0  # which other work on the machine does not stretch

    def add(self, other: "Tally") -> None:
        self.tried += other.tried
        self.refused += other.refused
        self.failed += other.failed
        self.known += other.known
        self.seconds += other.seconds
        self.cpu_seconds += other.cpu_seconds
