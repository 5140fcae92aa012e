"""The page's tables, as data. A run's page is that of a matrix with one release, which has no name."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

from cutecheck.results.causes import Group, by_cause
from cutecheck.results.record import DEPTHS, Depth, KnownBug, LoadError, Outcome, Results, TestResult
from cutecheck.results.words import OUTCOME_WORDS, printable

Runs = dict[str, Results]
Entry = tuple[str, TestResult]  # the release, and its report of the test


@dataclass
class Grid:
    depths: list[Depth]
    rows: dict[str, dict[tuple[str, Depth], Counter[Outcome]]]  # by instruction, then release and depth


@dataclass
class BugRow:
    bug: KnownBug
    tests: Counter[str] = field(default_factory=Counter)  # by release


def grid(runs: Runs) -> Grid:
    rows: dict[str, dict[tuple[str, Depth], Counter[Outcome]]] = defaultdict(lambda: defaultdict(Counter))
    for release, test in _entries(runs):
        rows[_row_name(test)][release, test.depth][test.outcome] += 1
    used = {depth for cells in rows.values() for _, depth in cells}
    ordered = {name: dict(rows[name]) for name in sorted(rows, key=_natural_order)}
    return Grid([depth for depth in DEPTHS if depth in used], ordered)


def causes(runs: Runs, outcome: Outcome) -> list[Group[Entry]]:
    entries = [entry for entry in _entries(runs) if entry[1].outcome == outcome]
    return by_cause(entries, lambda entry: (entry[1].id, entry[1].reason))


def load_errors(runs: Runs) -> list[Group[tuple[str, LoadError]]]:
    errors = [(release, error) for release, run in runs.items() for error in run.errors]
    return by_cause(errors, lambda entry: ("", entry[1].reason))


def known_bugs(runs: Runs) -> dict[str, BugRow]:
    """Those that a test met. An expected failure of the user's own has no script, and goes by its reason."""
    rows: dict[str, BugRow] = {}
    for release, test in _entries(runs):
        if test.outcome == "known_bug":
            bug = runs[release].known_bugs.get(test.known_bug) or KnownBug(test.reason)
            rows.setdefault(test.known_bug or test.reason, BugRow(bug)).tests[release] += 1
    return dict(sorted(rows.items()))


def listing(runs: Runs, details: Callable[[TestResult], str]) -> dict[str, Any]:
    """Every test, for the page's script. A row is its seconds, then indices of texts, since most recur."""
    texts: dict[str, int] = {}
    rank = list(OUTCOME_WORDS).index
    rows = []
    for release, test in sorted(_entries(runs), key=lambda entry: rank(entry[1].outcome)):
        cells = (test.id, test.outcome, test.depth, _row_name(test), release, test.reason, test.known_bug)
        indices = [texts.setdefault(text, len(texts)) for text in (*cells, details(test))]
        rows.append([round(test.seconds, 2), *indices])
    return {"texts": list(map(printable, texts)), "rows": rows, "words": OUTCOME_WORDS}


def address(**wanted: str) -> str:
    """The link that sets the list's filter."""
    return "#" + urlencode({control: printable(value) for control, value in wanted.items() if value})


def _entries(runs: Runs) -> list[Entry]:
    return [(release, test) for release, run in runs.items() for test in run.tests]


def _row_name(test: TestResult) -> str:
    return test.instruction or test.id.partition("::")[0]


def _natural_order(name: str) -> str:
    """m16n8k8 comes before m16n8k16."""
    return re.sub(r"\d+", lambda number: number[0].zfill(8), name.casefold())
