"""What a run says about a given test, which takes care where it has several reports of it, or none."""

from pathlib import PurePosixPath

from cutecheck.results.record import LoadError, Results, TestResult

BY_WEIGHT = ("not_run", "passed", "known_bug", "failed")


def by_id(results: Results) -> dict[str, TestResult]:
    """Under `--dist each` a test has a report from each worker, and a pass must not hide a failure."""
    tests: dict[str, TestResult] = {}
    for test in results.tests:
        tests[test.id] = max(tests.get(test.id, test), test, key=lambda one: BY_WEIGHT.index(one.outcome))
    return tests


def hiding_error(results: Results, test_id: str) -> LoadError | None:
    """The load error that explains why the run lacks this test."""
    covering = next((error for error in results.errors if _covers(error.where, test_id)), None)
    # With no test at all, pytest gave up at the error, wherever that was.
    return covering or (results.errors[0] if results.errors and not results.tests else None)


def has_loaded(results: Results, where: str) -> bool:
    """Whether the run got past the place of another run's load error."""
    return bool(results.tests) and not hiding_error(results, f"{where}::")


def _covers(where: str, test_id: str) -> bool:
    scope = str(PurePosixPath(where).parent) if where.endswith("conftest.py") else where.rstrip("/")
    return scope in ("", ".") or test_id.startswith((f"{scope}/", f"{scope}::"))
