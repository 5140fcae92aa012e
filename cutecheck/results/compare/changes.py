"""The kinds of change between two runs, and what they add up to."""

from collections import Counter
from dataclasses import dataclass
from enum import Enum

from cutecheck.base.errors import EXIT_CLEAN, EXIT_UNABLE, EXIT_WRONG
from cutecheck.results.causes import Group, by_cause
from cutecheck.results.record import Results
from cutecheck.results.words import counted, one_line


class Kind(Enum):
    """In the order of the report. Each value is its heading."""

    LOAD_ERROR = "New load errors"
    FAILURE = "New failures"
    LOST = "Lost coverage"
    SPILL = "Kernels that began to spill"
    STACK = "Kernels whose stack grew"
    LOST_MMA = "Kernels that lost an MMA"
    SLOWER = "Slower against cuBLAS"
    SLOWER_FIGURE = "Slower compiles, launches or memory-bound kernels"
    FIXED = "Fixed"
    STILL_FAILING = "Still failing"
    UNREACHED = "Ran before, and not reached now"
    UNSEEN = "Kernels that were not compared"
    INCOMPARABLE = "Ran before, in a run of another kind"
    KNOWN_BUG = "Now known bugs"
    GAINED = "New coverage"
    KERNEL = "Changed kernels"
    NEW_KERNEL = "New kernels"
    BENCHMARK = "Benchmark"


REGRESSIONS = {
    Kind.LOAD_ERROR: "new load error",
    Kind.FAILURE: "new failure",
    Kind.LOST: "lost check",
    Kind.SPILL: "new spill",
    Kind.STACK: "grown stack",
    Kind.LOST_MMA: "lost MMA",
    Kind.SLOWER: "slower shape",
    Kind.SLOWER_FIGURE: "slower time",
}


@dataclass(frozen=True)
class Change:
    kind: Kind
    subject: str  # a test, a kernel, a file or a shape
    cause: str
    detail: str = ""  # of this subject alone
    size: float = 0  # among the changes of its kind, the largest come first

    @property
    def is_regression(self) -> bool:
        return self.kind in REGRESSIONS

    def __str__(self) -> str:
        return f"{self.subject} ({self.detail})" if self.detail else self.subject


@dataclass
class Section:
    kind: Kind
    groups: list[Group[Change]]

    @property
    def is_regression(self) -> bool:
        return self.kind in REGRESSIONS

    @property
    def title(self) -> str:
        subjects = {change.subject for group in self.groups for change in group.members}
        return f"{self.kind.value} ({len(subjects):,})"


@dataclass
class Comparison:
    old: Results
    new: Results
    changes: list[Change]
    problems: list[str]  # why the absence of a regression would prove nothing
    notes: list[str]

    @property
    def regressed(self) -> bool:
        return any(change.kind in REGRESSIONS for change in self.changes)

    @property
    def exit_code(self) -> int:
        return EXIT_WRONG if self.regressed else EXIT_UNABLE if self.problems else EXIT_CLEAN

    @property
    def headline(self) -> str:
        if self.regressed:
            return "REGRESSED"
        if self.problems:
            return "CAN'T TELL"
        count = Counter(change.kind for change in self.changes)
        rest = [
            f"{count[kind]:,} {kind.value.lower()}"
            for kind in (Kind.FIXED, Kind.STILL_FAILING)
            if count[kind]
        ]
        rest += [f"{counted(count[Kind.UNSEEN], 'kernel')} not compared"] * bool(count[Kind.UNSEEN])
        return "; ".join(["No regression", *rest]) + "."

    @property
    def why(self) -> str:
        """What keeps the comparison from being clean, if anything does."""
        count = Counter(change.kind for change in self.changes)
        regressions = [counted(count[kind], noun) for kind, noun in REGRESSIONS.items() if count[kind]]
        if regressions:
            return f"{', '.join(regressions)}."
        return f"{one_line(self.problems[0]).rstrip('.')}." if self.problems else ""

    @property
    def verdict(self) -> str:
        return f"{self.headline}: {self.why}" if self.why else self.headline

    def sections(self) -> list[Section]:
        ordered = sorted(self.changes, key=lambda change: -change.size)
        of_kind = {kind: [change for change in ordered if change.kind is kind] for kind in Kind}
        return [Section(kind, _groups(changes)) for kind, changes in of_kind.items() if changes]


def _groups(changes: list[Change]) -> list[Group[Change]]:
    groups = by_cause(changes, lambda change: (change.subject, change.cause))
    return sorted(groups, key=lambda group: -group.members[0].size)
