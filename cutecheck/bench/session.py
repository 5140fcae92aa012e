"""One run of the benchmark, from the choice of its parts to the files that it leaves."""

import sys
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pynvml

from cutecheck.base.errors import EXIT_WRONG, UnableError
from cutecheck.base.files import writable_folder
from cutecheck.bench import table
from cutecheck.bench.figures import Findings
from cutecheck.bench.problems import DTYPES
from cutecheck.bench.record import WARNING, add_findings, results_to_extend
from cutecheck.bench.steps import NO_FFI, has_ffi, steps_of
from cutecheck.host.driver import Card
from cutecheck.results.lookup import BENCH_PREFIX, wrong_shapes
from cutecheck.results.report import write_outputs
from cutecheck.results.verdict import judge
from cutecheck.run.environment import describe

SHARED_GPU = "another process is using the GPU, so the benchmark's figures may be off"


def run_benchmark(
    card: Card | None,
    folder: Path,
    overrides: dict[str, Any] | None = None,
    dtypes: Sequence[str] = DTYPES,
    parts: Sequence[str] = ("gemm",),
    left_out: Sequence[str] = (),
) -> int:
    """Print and store the figures, and return the exit code. `overrides={"stages": 2}` plants a slowdown."""
    folder = writable_folder(folder)
    warnings = [WARNING + why for why in [*left_out, *[NO_FFI] * ("launch" in parts and not has_ffi())]]
    warnings += [SHARED_GPU] if card and _has_processes(card) else []
    results = results_to_extend(folder, describe())
    results.warnings = [warning for warning in results.warnings if warning != SHARED_GPU] + warnings
    for warning in warnings:
        print(f"cutecheck: warning: {warning}", file=sys.stderr)
    print(f"DSL {results.environment.dsl} on {card or 'a machine with no GPU'}", flush=True)
    steps = [step for part in parts for step in steps_of(part, card, overrides or {}, dtypes)]
    by_dtype: dict[str, Findings] = {}
    obstacles, heading = [], ""
    # Each step is stored as it ends. Until the last, the file says what it lacks.
    results.missing += [BENCH_PREFIX + name for step in steps for name in step.names]
    suites_seconds, start = results.seconds, time.monotonic()
    for step in steps:
        try:
            findings = step.run()
        except UnableError as error:
            obstacles.append(str(error))
            continue
        add_findings(results, step, findings, str(card or ""))
        results.seconds = round(suites_seconds + time.monotonic() - start, 1)
        write_outputs(results, folder)
        if heading != table.heading(step):
            print(heading := table.heading(step))
        print(*table.rows(step, findings), sep="\n", flush=True)
        by_dtype |= {step.items[0].dtype: findings} if step.part == "gemm" else {}
    alone = replace(results, complete=True, tests=wrong_shapes(results), errors=[], missing=[])
    if obstacles:
        unable = UnableError("; ".join(dict.fromkeys(obstacles)))
        if judge(alone).exit_code != EXIT_WRONG:
            raise unable
        print(f"cutecheck: {unable}", file=sys.stderr)
    print(f"Report: {folder / 'report.html'}", *[table.summary(by_dtype)] * bool(by_dtype), sep="\n")
    return judge(alone).exit_code


def _has_processes(card: Card) -> bool:
    """As far as NVML tells. Ask before our own start: in a container, its process ids are not ours."""
    try:
        pynvml.nvmlInit()
        return bool(pynvml.nvmlDeviceGetComputeRunningProcesses(pynvml.nvmlDeviceGetHandleByUUID(card.uuid)))
    except pynvml.NVMLError:
        return False
