"""The benchmark's place in a results file, which may already hold a run of the suite."""

from datetime import UTC, datetime
from pathlib import Path

from cutecheck.base.errors import UnableError
from cutecheck.bench.measure import Findings
from cutecheck.results.lookup import BENCH_PREFIX, is_of_benchmark
from cutecheck.results.reasons import reason_for
from cutecheck.results.record import FILE_NAME, Environment, Results, Selection, TestResult, load

RERUN = "cutecheck bench --out cutecheck-rerun"


def results_to_extend(folder: Path, environment: Environment) -> Results:
    """The folder's results without an earlier benchmark, or new ones if they hold nothing else."""
    if (folder / FILE_NAME).exists():
        results = _without_benchmark(load(folder / FILE_NAME))
        if results.tests or results.errors or not results.complete:
            _require_same_release(results.environment, environment, folder / FILE_NAME)
            return results
    return Results(datetime.now(UTC).isoformat(timespec="seconds"), True, environment, Selection(), [])


def add_findings(results: Results, dtype: str, findings: Findings, gpu: str) -> None:
    """A wrong result is stored as a failed test, so that no reader of the file takes the run for clean."""
    results.bench += findings.measurements
    if findings.resources:
        results.kernels[BENCH_PREFIX + dtype] = findings.resources
    for name, fault in findings.faults.items():
        reason = reason_for(fault)
        results.tests.append(
            TestResult(BENCH_PREFIX + name, "run", "failed", reason, message=fault, rerun=RERUN, gpu=gpu)
        )


def _without_benchmark(results: Results) -> Results:
    results.bench = []
    results.tests = [test for test in results.tests if not is_of_benchmark(test.id)]
    results.missing = [name for name in results.missing if not is_of_benchmark(name)]
    results.kernels = {name: found for name, found in results.kernels.items() if not is_of_benchmark(name)}
    return results


def _require_same_release(stored: Environment, ours: Environment, path: Path) -> None:
    """A file names one release, and the figures would be taken for that one's."""
    if stored.dsl and (stored.dsl, stored.cuda) != (ours.dsl, ours.cuda):
        raise UnableError(
            f"{path} holds tests of DSL {stored.dsl} (CUDA {stored.cuda}), and this is {ours.dsl} "
            f"(CUDA {ours.cuda}): choose another folder with --out"
        )
