"""What a run says about a given test, which takes care where it has several reports of it, or none."""

import re
from pathlib import PurePosixPath

from cutecheck.results.record import LoadError, Results, TestResult

BY_WEIGHT = ("not_run", "passed", "known_bug", "failed")
SCOPE_END = re.compile("/|::")
BENCH_PREFIX = "bench-"  # of the ids of the benchmark's kernels and shapes, as in bench-f16-64x64x64
FIGURE_PARTS = ("compile", "launch", "memory")  # as in bench-memory-copy


def by_id(results: Results) -> dict[str, TestResult]:
    """Under `--dist each` a test has a report from each worker, and a pass must not hide a failure."""
    tests: dict[str, TestResult] = {}
    for test in results.tests:
        tests[test.id] = max(tests.get(test.id, test), test, key=lambda one: BY_WEIGHT.index(one.outcome))
    return tests


class LoadErrors:
    """Which tests a run's load errors hide, at a cost that does not grow with their number."""

    def __init__(self, results: Results) -> None:
        self.has_tests = bool(results.tests)
        self.by_scope = {_scope(error.where): error for error in reversed(results.errors)}
        self.longest = max(map(len, self.by_scope), default=0)
        # With no test at all, pytest gave up at the error, wherever that was.
        self.of_all = self.by_scope.get(".") if results.tests else next(iter(results.errors), None)

    def hiding(self, test_id: str) -> LoadError | None:
        """The one that explains why the run lacks this test."""
        scopes = (test_id[: end.start()] for end in SCOPE_END.finditer(test_id, 0, self.longest + 2))
        return next(filter(None, map(self.by_scope.get, scopes)), self.of_all)

    def got_past(self, where: str) -> bool:
        """Whether the run loaded the place of another run's load error."""
        return self.has_tests and not self.hiding(f"{where}::")


def wrong_shapes(results: Results) -> list[TestResult]:
    """The failures that stand for the shapes to which the benchmark gave no figure."""
    return [test for test in results.tests if is_of_benchmark(test.id)]


def is_of_the_gemm(name: str) -> bool:
    return is_of_benchmark(name) and name.split("-")[1] not in FIGURE_PARTS


def is_timed_in(results: Results, name: str) -> bool:
    """Whether the run has a figure for what failed in another's benchmark."""
    if is_of_the_gemm(name):
        return bool(results.bench)
    return any(name == f"{BENCH_PREFIX}{figure.part}-{figure.name}" for figure in results.figures)


def is_of_benchmark(name: str) -> bool:
    return name.startswith(BENCH_PREFIX) and "::" not in name and not name.endswith(".py")


def _scope(where: str) -> str:
    path = PurePosixPath(where)
    return str(path.parent) if path.name == "conftest.py" else where.rstrip("/") or "."
