"""The tests whose outcomes differ between the releases of a matrix, in a few rows."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum

from cutecheck.results.causes import by_cause, wording
from cutecheck.results.lookup import LoadErrors, by_id
from cutecheck.results.record import OUTSIDE_TESTS, Results, TestResult
from cutecheck.results.words import one_line

Columns = dict[str, Results | str]  # by release; a text is why that release could not run


def runs_of(columns: Columns) -> dict[str, Results]:
    """Those of the releases that have been started."""
    return {name: run for name, run in columns.items() if isinstance(run, Results) and run.started}


class State(StrEnum):
    """What became of a test on one release, the most telling first."""

    FAILED = "failed"
    LOAD_ERROR = "load error"
    KNOWN_BUG = "known bug"
    NOT_RUN = "not run"
    ABSENT = "absent"
    PASSED = "passed"
    UNREACHED = "not reached"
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
    """Failures come first. A release that could not run, or did not get that far, makes no test differ."""
    runs = {
        name: (run, by_id(run), LoadErrors(run)) for name, run in columns.items() if isinstance(run, Results)
    }
    alike: dict[tuple[object, ...], dict[str, dict[str, Cell]]] = defaultdict(dict)
    for test_id in dict.fromkeys(test_id for _, tests, _ in runs.values() for test_id in tests):
        cells = {name: _cell(test_id, *run) for name, run in runs.items()}
        if _differ(test_id, cells.values()):
            alike[tuple((state, wording(test_id, why)) for state, why in cells.values())][test_id] = cells
    return sorted((_row(tests, columns) for tests in alike.values()), key=_rank)


def _differ(test_id: str, cells: Collection[Cell]) -> bool:
    """In their outcomes, or in how they fail."""
    states = {state for state, _ in cells} - {State.UNREACHED}
    failures = {wording(test_id, why) for state, why in cells if state is State.FAILED}
    return len(states) > 1 or len(failures) > 1


def _row(tests: dict[str, dict[str, Cell]], columns: Columns) -> Difference:
    first_id, first = next(iter(tests.items()))
    releases: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for name, (state, why) in sorted(first.items(), key=lambda item: item[1][0].rank):
        if why and state is not State.PASSED:
            releases[wording(first_id, why)].append(name)
    reasons = []
    for names in releases.values():
        met = [(test_id, cells[name][1]) for test_id, cells in tests.items() for name in names]
        reasons.append(one_line(f"{', '.join(names)}: {by_cause(met, lambda pair: pair)[0].cause}"))
    outcomes = {name: first[name][0] if name in first else State.COULD_NOT_RUN for name in columns}
    return Difference(list(tests), outcomes, reasons)


def _cell(test_id: str, run: Results, tests: dict[str, TestResult], errors: LoadErrors) -> Cell:
    if test := tests.get(test_id):
        return State[test.outcome.upper()], test.reason
    if error := errors.hiding(test_id):
        return State.LOAD_ERROR, error.reason
    if not run.complete:
        return State.UNREACHED, ""
    return (State.PASSED, "") if test_id.startswith(OUTSIDE_TESTS) else (State.ABSENT, "not collected")


def _rank(row: Difference) -> tuple[int, int]:
    return min(state.rank for state in row.outcomes.values()), -len(row.tests)
