"""The page's tables, as data. A run's page is that of a matrix with one release, which has no name.

Each count on the page links to the list of tests, by the very fields of `Entry` that it was counted by.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import urlencode

from cutecheck.results.causes import Group, by_cause
from cutecheck.results.record import DEPTHS, Depth, KnownBug, Outcome, Results, TestResult
from cutecheck.results.words import OUTCOME_WORDS, printable

Counts = dict[tuple[str, Depth], Counter[Outcome]]  # by release and depth


@dataclass
class Entry:
    """One release's report of one test."""

    release: str
    test: TestResult
    instruction: str  # its row of the grid
    subject: str = ""  # the folder under which that row stands
    cause: str = ""  # the number of its group of like reasons, or of its known bug


@dataclass
class Subject:
    total: Counts
    rows: dict[str, Counts]  # by instruction

    @property
    def has_failures(self) -> bool:
        return any(count["failed"] for count in self.total.values())


@dataclass
class BugRow:
    name: str
    bug: KnownBug
    members: list[Entry]


class Tables:
    def __init__(self, runs: dict[str, Results]) -> None:
        self.entries = [
            Entry(release, test, test.instruction or _file(test))
            for release, run in runs.items()
            for test in run.tests
        ]
        used = {entry.test.depth for entry in self.entries}
        self.depths = [depth for depth in DEPTHS if depth in used]
        errors = [(release, error) for release, run in runs.items() for error in run.errors]
        self.errors = by_cause(errors, lambda entry: ("", entry[1].reason))
        self.failures, self.skips = self._causes("failed"), self._causes("not_run")
        self.bugs = self._known_bugs(runs)
        self.subjects = self._subjects()

    def listing(self, details: Callable[[TestResult], str]) -> dict[str, Any]:
        """Every test, for the page's script. A row is its seconds, then indices of texts, as most recur."""
        texts: dict[str, int] = {}
        rank = list(OUTCOME_WORDS).index
        rows = []
        for entry in sorted(self.entries, key=lambda entry: rank(entry.test.outcome)):
            test = entry.test
            cells = [test.id, test.outcome, test.depth, test.reason, test.known_bug, details(test)]
            cells += [entry.release, entry.instruction, entry.subject, entry.cause]
            rows.append([round(test.seconds, 2), *(texts.setdefault(text, len(texts)) for text in cells)])
        return {"texts": list(map(printable, texts)), "rows": rows, "words": OUTCOME_WORDS}

    def _causes(self, outcome: Outcome) -> list[Group[Entry]]:
        entries = [entry for entry in self.entries if entry.test.outcome == outcome]
        groups = by_cause(entries, lambda entry: (entry.test.id, entry.test.reason))
        _number(group.members for group in groups)
        return groups

    def _known_bugs(self, runs: dict[str, Results]) -> list[BugRow]:
        """Those that a test met. An xfail of the user's own has no script, and goes by its reason."""
        rows: dict[str, BugRow] = {}
        for entry in self.entries:
            if (test := entry.test).outcome == "known_bug":
                name = test.known_bug or test.reason
                bug = runs[entry.release].known_bugs.get(test.known_bug) or KnownBug(test.reason)
                rows.setdefault(name, BugRow(name, bug, [])).members.append(entry)
        ordered = [rows[name] for name in sorted(rows)]
        _number(row.members for row in ordered)
        return ordered

    def _subjects(self) -> dict[str, Subject]:
        """An instruction may be tested from several folders. Its row goes where most of its tests are."""
        rows: dict[str, list[Entry]] = defaultdict(list)
        for entry in self.entries:
            rows[entry.instruction].append(entry)
        subjects: dict[str, Subject] = defaultdict(lambda: Subject(defaultdict(Counter), {}))
        for instruction in sorted(rows, key=_natural_order):
            [(file, _)] = Counter(_file(entry.test) for entry in rows[instruction]).most_common(1)
            folder = str(PurePosixPath(file).parent)
            subject = subjects[folder]
            counts = subject.rows[instruction] = defaultdict(Counter)
            for entry in rows[instruction]:
                entry.subject = folder
                for table in (counts, subject.total):
                    table[entry.release, entry.test.depth][entry.test.outcome] += 1
        return {folder: subjects[folder] for folder in sorted(subjects, key=_natural_order)}


def address(**wanted: str) -> str:
    """The link that sets the list's filter."""
    return "#" + urlencode({field: printable(value) for field, value in wanted.items() if value})


def _number(groups: Iterable[list[Entry]]) -> None:
    for number, members in enumerate(groups, start=1):
        for entry in members:
            entry.cause = str(number)


def _file(test: TestResult) -> str:
    return test.id.partition("::")[0]


def _natural_order(name: str) -> str:
    """m16n8k8 comes before m16n8k16."""
    return re.sub(r"\d+", lambda number: number[0].zfill(8), name.casefold())
