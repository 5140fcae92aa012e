"""The tests whose outcomes differ between the releases of a matrix, in a few rows."""

from collections import defaultdict
from dataclasses import dataclass
from enum import StrEnum

from cutecheck.results.causes import by_cause, cause_key
from cutecheck.results.lookup import by_id, hiding_error
from cutecheck.results.record import Results, TestResult
from cutecheck.results.words import one_line

Columns = dict[str, Results | str]  # by release; a text is why that release could not run


class State(StrEnum):
    """What became of a test on one release, the most telling first."""

    FAILED = "failed"
    LOAD_ERROR = "load error"
    KNOWN_BUG = "known bug"
    NOT_RUN = "not run"
    ABSENT = "absent"
    PASSED = "passed"
    COULD_NOT_RUN = "could not run"

    @property
    def rank(self) -> int:
        return list(State).index(self)


Cell = tuple[State, str]  # with the reason


@dataclass
class Difference:
    """Tests that have the same outcomes as each other, for the same causes."""

    tests: list[str]
    outcomes: dict[str, State]  # for every column
    reasons: list[str]  # a line for each cause, which starts with the releases that have it

    @property
    def label(self) -> str:
        return one_line(self.tests[0]) + (f" and {len(self.tests) - 1:,} more" if self.tests[1:] else "")


def differing_tests(columns: Columns) -> list[Difference]:
    """Failures come first. A release that could not run makes no test differ."""
    runs = {name: (run, by_id(run)) for name, run in columns.items() if isinstance(run, Results)}
    alike: dict[tuple[object, ...], dict[str, dict[str, Cell]]] = defaultdict(dict)
    for test_id in dict.fromkeys(test_id for _, tests in runs.values() for test_id in tests):
        cells = {name: _cell(test_id, *run) for name, run in runs.items()}
        if len({state for state, _ in cells.values()}) > 1:
            alike[tuple((state, cause_key(test_id, why)) for state, why in cells.values())][test_id] = cells
    return sorted((_row(tests, columns) for tests in alike.values()), key=_rank)


def _row(tests: dict[str, dict[str, Cell]], columns: Columns) -> Difference:
    first_id, first = next(iter(tests.items()))
    releases: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for name, (state, why) in sorted(first.items(), key=lambda item: item[1][0].rank):
        if why and state is not State.PASSED:
            releases[cause_key(first_id, why)].append(name)
    reasons = []
    for names in releases.values():
        met = [(test_id, cells[name][1]) for test_id, cells in tests.items() for name in names]
        reasons.append(one_line(f"{', '.join(names)}: {by_cause(met, lambda pair: pair)[0].cause}"))
    outcomes = {name: first[name][0] if name in first else State.COULD_NOT_RUN for name in columns}
    return Difference(list(tests), outcomes, reasons)


def _cell(test_id: str, run: Results, tests: dict[str, TestResult]) -> Cell:
    if test := tests.get(test_id):
        return State[test.outcome.upper()], test.reason
    if error := hiding_error(run, test_id):
        return State.LOAD_ERROR, error.reason
    why = "not collected" if run.complete else f"the run is incomplete: {run.incomplete_reason}"
    return State.ABSENT, why


def _rank(row: Difference) -> tuple[int, int]:
    return min(state.rank for state in row.outcomes.values()), -len(row.tests)
