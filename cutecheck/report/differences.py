"""The tests whose outcomes differ between the releases of a matrix, in a few rows."""

from collections import defaultdict
from dataclasses import dataclass

from cutecheck.report.causes import by_cause
from cutecheck.report.lookup import by_id, hiding_error
from cutecheck.report.words import OUTCOME_WORDS, one_line
from cutecheck.results import Results, TestResult

Columns = dict[str, Results | str]  # by release; a text is why that release could not run
COULD_NOT_RUN, LOAD_ERROR, ABSENT = "could not run", "load error", "absent"
MOST_TELLING_FIRST = ("failed", LOAD_ERROR, "known bug", "not run", ABSENT, "passed")


@dataclass
class Difference:
    """Tests that have the same outcomes as each other, for one cause."""

    tests: list[str]
    outcomes: dict[str, str]  # for every column: a word of MOST_TELLING_FIRST, or COULD_NOT_RUN
    reason: str  # of the most telling outcome, on one line

    @property
    def label(self) -> str:
        return one_line(self.tests[0]) + (f" and {len(self.tests) - 1:,} more" if self.tests[1:] else "")


def differing_tests(columns: Columns) -> list[Difference]:
    """Failures come first. A release that could not run makes no test differ."""
    runs = {name: (run, by_id(run)) for name, run in columns.items() if isinstance(run, Results)}
    alike: dict[tuple[str, ...], list[tuple[str, str]]] = defaultdict(list)
    for test_id in dict.fromkeys(test_id for _, tests in runs.values() for test_id in tests):
        cells = [_cell(test_id, *run) for run in runs.values()]
        if len({word for word, _ in cells}) > 1:
            _, reason = min(cells, key=lambda cell: MOST_TELLING_FIRST.index(cell[0]))
            alike[tuple(word for word, _ in cells)].append((test_id, reason))
    rows = [
        Difference(
            [test_id for test_id, _ in group.members],
            dict.fromkeys(columns, COULD_NOT_RUN) | dict(zip(runs, words, strict=True)),
            one_line(group.cause),
        )
        for words, members in alike.items()
        for group in by_cause(members, lambda member: member)
    ]
    return sorted(rows, key=_rank)


def _cell(test_id: str, run: Results, tests: dict[str, TestResult]) -> tuple[str, str]:
    if test := tests.get(test_id):
        return OUTCOME_WORDS[test.outcome], test.reason
    if error := hiding_error(run, test_id):
        return LOAD_ERROR, error.reason
    return ABSENT, "not collected" if run.complete else f"the run is incomplete: {run.incomplete_reason}"


def _rank(row: Difference) -> tuple[int, int]:
    words = set(row.outcomes.values()) - {COULD_NOT_RUN}
    return min(map(MOST_TELLING_FIRST.index, words)), -len(row.tests)
