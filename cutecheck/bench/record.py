"""The benchmark's place in a results file, which may already hold a run of the suite."""

from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from cutecheck.base.errors import UnableError
from cutecheck.bench.figures import Findings
from cutecheck.bench.steps import Step
from cutecheck.results.lookup import BENCH_PREFIX, is_of_benchmark
from cutecheck.results.reasons import reason_for
from cutecheck.results.record import FILE_NAME, Environment, Results, Selection, TestResult, load

WARNING = "in the benchmark, "  # how its warnings begin


def results_to_extend(folder: Path, environment: Environment) -> Results:
    """The folder's results without an earlier benchmark, or new ones if they hold nothing else."""
    if (folder / FILE_NAME).exists():
        results = _without_benchmark(load(folder / FILE_NAME))
        if results.tests or results.errors or not results.complete:
            _require_same_release(results.environment, environment, folder / FILE_NAME)
            return results
    return Results(datetime.now(UTC).isoformat(timespec="seconds"), True, environment, Selection(), [])


def add_findings(results: Results, step: Step, findings: Findings, gpu: str) -> None:
    """A wrong result is stored as a failed test, so that no reader of the file takes the run for clean."""
    results.bench += findings.measurements
    results.figures += findings.figures
    results.kernels |= {BENCH_PREFIX + name: kernel for name, kernel in findings.kernels.items()}
    done = {BENCH_PREFIX + name for name in step.names}
    results.missing = [name for name in results.missing if name not in done]
    rerun = f"cutecheck bench --only {step.part} --out cutecheck-rerun"
    for name, fault in findings.faults.items():
        test = TestResult(
            BENCH_PREFIX + name, "compile", "failed", reason_for(fault), message=fault, rerun=rerun
        )
        results.tests.append(test if step.part == "compile" else replace(test, depth="run", gpu=gpu))


def _without_benchmark(results: Results) -> Results:
    results.bench, results.figures = [], []
    results.warnings = [warning for warning in results.warnings if not warning.startswith(WARNING)]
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
