"""Time the suite on this machine, and print the rows of docs/speed.md that apply to it."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

import numpy as np
import psutil
import pytest

from cutecheck.base.paths import SUITE_ROOT
from cutecheck.host.gpu import machine
from cutecheck.host.isolate import call_isolated
from cutecheck.oracle import instruction, multiply_accumulate
from cutecheck.oracle.data import float_operands

CORES = len(os.sched_getaffinity(0))
MEMORY_POINTS = (100, 1000)


class MemoryWatch:
    def __init__(self) -> None:
        self.megabytes: list[float] = []

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        items[:] = [item for item in items if item.name.startswith("test_ptx")][: max(MEMORY_POINTS)]

    def pytest_runtest_teardown(self) -> None:
        self.megabytes.append(psutil.Process().memory_info().rss / 1e6)


def seconds_of(folder: Path, *arguments: str) -> float:
    """Of the whole command. A run that fails gets no figure."""
    environment, started = {**os.environ, "XDG_CACHE_HOME": str(folder)}, time.monotonic()
    command = [sys.executable, "-m", *arguments]
    ending = subprocess.run(command, cwd=SUITE_ROOT, env=environment, capture_output=True, text=True)
    if ending.returncode:
        sys.exit(f"{ending.stdout[-4000:]}{ending.stderr}\n{' '.join(arguments)} exited {ending.returncode}")
    return time.monotonic() - started


def worker_megabytes() -> list[float]:
    watch = MemoryWatch()
    status = pytest.main([str(SUITE_ROOT / "tests/wgmma"), "--full", "--no-cache"], [watch])
    if status:
        raise RuntimeError(f"pytest exited {status}")
    return [watch.megabytes[cases - 1] for cases in MEMORY_POINTS]


def oracle_outputs_a_second() -> float:
    """On one core, for an instruction with the longest sum."""
    mma, rng = instruction("wgmma.m64n256k32.f32.e4m3.e4m3"), np.random.default_rng(0)
    types, shapes = (mma.a, mma.b, mma.accumulator), ((mma.m, mma.k), (mma.k, mma.n), (mma.m, mma.n))
    operands = float_operands(rng, "normal", types, shapes)
    return mma.m * mma.n * 100 / timeit.timeit(lambda: multiply_accumulate(mma, *operands), number=100)


def row(benchmark: str, figure: str, limit: str) -> None:
    print(f"| {benchmark} | {figure} | {limit} |", flush=True)


def time_with_gpu(folder: Path, run: list[str]) -> None:
    floor = seconds_of(folder, "pytest", "--noconftest", f"-n{CORES}", "tools/floor.py")
    row(f"The floor, on {CORES} workers", f"{floor:.1f} s", "")
    cold = seconds_of(folder, *run, "--full", "--require-gpu")
    row("`--full`, empty cache", f"{cold:.1f} s, {cold / floor:.1f} x the floor", "4 x")
    row("`--full`, full cache", f"{seconds_of(folder, *run, '--full', '--require-gpu'):.1f} s", "30 s")


def time_without_gpu(folder: Path, run: list[str]) -> None:
    cold = seconds_of(folder, *run)
    row("Default run, empty cache", f"{cold:.1f} s", "120 s")
    row("Default run, full cache", f"{seconds_of(folder, *run):.1f} s", f"{max(45, cold / 2):.0f} s")
    ending = call_isolated(worker_megabytes, timeout=1800)
    if not ending.value:
        sys.exit(f"{ending.stderr[-4000:]}\nthe worker failed: {ending.exception or ending.fault}")
    row(
        "A worker's memory after 100 and 1,000 compiles", "{:.0f} and {:.0f} MB".format(*ending.value), "1 GB"
    )
    row(
        "The oracle's outputs a second",
        f"{oracle_outputs_a_second() / 1e6:.1f} million",
        "1 million at least",
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.speed", description=__doc__)
    parser.add_argument("--out", type=Path, help="keep the last run's results in this folder")
    out = parser.parse_args().out
    print(f"| {CORES} cores, {machine().card or 'no GPU'} | Measured | Limit |\n|---|---|---|", flush=True)
    with tempfile.TemporaryDirectory(prefix="cutecheck-") as folder:
        run = ["cutecheck", "run", f"--out={out.resolve() if out else Path(folder, 'results')}"]
        (time_with_gpu if machine().card else time_without_gpu)(Path(folder), run)


if __name__ == "__main__":
    main()
