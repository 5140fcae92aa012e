"""One run of the benchmark, from the choice of the card to the files that it leaves."""

import signal
import sys
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pynvml

from cutecheck.base.errors import UnableError
from cutecheck.base.files import writable_folder
from cutecheck.bench import table
from cutecheck.bench.measure import Findings, measure_all
from cutecheck.bench.problems import DTYPES, SHAPES, Problem
from cutecheck.bench.record import add_findings, results_to_extend
from cutecheck.host.driver import Card
from cutecheck.host.isolate import call_isolated, describe_status
from cutecheck.results.lookup import BENCH_PREFIX, wrong_shapes
from cutecheck.results.record import Results
from cutecheck.results.report import write_outputs
from cutecheck.results.verdict import judge
from cutecheck.run.environment import describe

SECONDS_FOR_A_TYPE = 120  # several times what it takes, so only a hang reaches it
SHARED_GPU = "another process is using the GPU, so the benchmark's figures may be off"


def run_benchmark(
    card: Card, folder: Path, overrides: dict[str, Any] | None = None, dtypes: Sequence[str] = DTYPES
) -> int:
    """Print and store the figures, and return the exit code. `overrides={"stages": 2}` plants a slowdown."""
    folder = writable_folder(folder)
    is_shared = _has_processes(card)
    results = results_to_extend(folder, describe())
    _warn_if_shared(results, is_shared)
    print(f"DSL {results.environment.dsl} on {card}\n{table.HEADING}", flush=True)
    problems = {dtype: [Problem(dtype, *shape) for shape in SHAPES] for dtype in dtypes}
    by_dtype: dict[str, Findings] = {}
    suites_missing, suites_seconds, start = results.missing, results.seconds, time.monotonic()
    for done, dtype in enumerate(dtypes, start=1):
        by_dtype[dtype] = findings = _measure_isolated(problems[dtype], card, overrides or {})
        add_findings(results, dtype, findings, str(card))
        # Each type is stored as it ends. Until the last, the file says which shapes it lacks.
        to_come = [f"{BENCH_PREFIX}{problem}" for later in dtypes[done:] for problem in problems[later]]
        results.missing = suites_missing + to_come
        results.seconds = round(suites_seconds + time.monotonic() - start, 1)
        write_outputs(results, folder)
        print(*table.rows(problems[dtype], findings), sep="\n", flush=True)
    print(f"Report: {folder / 'report.html'}\n{table.summary(by_dtype)}")
    alone = replace(results, complete=True, tests=wrong_shapes(results), errors=[], missing=[])
    return judge(alone).exit_code


def _measure_isolated(problems: list[Problem], card: Card, overrides: dict[str, Any]) -> Findings:
    """A kernel that does not compile, faults or hangs is wrong for every shape of its type."""
    ending = call_isolated(_measure_or_excuse, problems, card, overrides, timeout=SECONDS_FOR_A_TYPE)
    if isinstance(ending.value, UnableError):
        raise ending.value
    if ending.value:
        return ending.value
    if -ending.status in (signal.SIGKILL, signal.SIGTERM) and not ending.timed_out:
        raise UnableError(f"something sent the benchmark {ending.fault}: the host may be short of memory")
    cause = ending.exception or f"its process ended: {ending.fault or describe_status(ending.status)}"
    return Findings(faults={str(problem): f"{cause}\n{ending.stderr}".rstrip() for problem in problems})


def _measure_or_excuse(
    problems: list[Problem], card: Card, overrides: dict[str, Any]
) -> Findings | UnableError:
    """In the child, whose exceptions would all count against the kernel."""
    try:
        return measure_all(problems, card, overrides)
    except UnableError as error:
        return UnableError(str(error).partition("\n")[0])


def _warn_if_shared(results: Results, is_shared: bool) -> None:
    results.warnings = [warning for warning in results.warnings if warning != SHARED_GPU]
    if is_shared:
        results.warnings.append(SHARED_GPU)
        print(f"cutecheck: warning: {SHARED_GPU}", file=sys.stderr)


def _has_processes(card: Card) -> bool:
    """As far as NVML tells. Ask before our own start: in a container, its process ids are not ours."""
    try:
        pynvml.nvmlInit()
        return bool(pynvml.nvmlDeviceGetComputeRunningProcesses(pynvml.nvmlDeviceGetHandleByUUID(card.uuid)))
    except pynvml.NVMLError:
        return False
