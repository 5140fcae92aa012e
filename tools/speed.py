"""Time the suite beside an earlier commit, and print the rows of docs/speed.md that apply here."""

import argparse
import io
import os
import resource
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
import timeit
from dataclasses import dataclass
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
BASE = "8ca9d16"  # the last release
ONE_TEST = "tests/mma_sync/test_mma_sync.py::test_ptx[mma.m16n8k16.f32.f16.f16]"


class MemoryWatch:
    def __init__(self) -> None:
        self.megabytes: list[float] = []

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        items[:] = [item for item in items if item.name.startswith("test_ptx")][: max(MEMORY_POINTS)]

    def pytest_runtest_teardown(self) -> None:
        self.megabytes.append(psutil.Process().memory_info().rss / 1e6)


@dataclass(frozen=True)
class Time:
    wall: float
    cpu: float  # of the processes that were waited for

    def __str__(self) -> str:
        return f"{self.wall:.1f} s ({self.cpu:.0f} CPU-s)"


@dataclass(frozen=True)
class Checkout:
    root: Path
    scratch: Path  # for its caches and results

    def time(self, *arguments: str) -> Time:
        """Of the whole command. A run that fails gets no figure."""
        path = os.pathsep.join(filter(None, [str(self.root), os.environ.get("PYTHONPATH")]))
        environment = {**os.environ, "XDG_CACHE_HOME": str(self.scratch / "cache"), "PYTHONPATH": path}
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        started, spent = time.monotonic(), children_cpu_seconds()
        command = [sys.executable, "-m", *arguments]
        ending = subprocess.run(command, cwd=self.root, env=environment, capture_output=True, text=True)
        if ending.returncode:
            failed = f"in {self.root}, {' '.join(arguments)} exited {ending.returncode}"
            sys.exit(f"{ending.stdout[-4000:]}{ending.stderr}\n{failed}")
        return Time(time.monotonic() - started, children_cpu_seconds() - spent)

    def run(self, *arguments: str, empty_cache: bool = False) -> Time:
        if empty_cache:
            shutil.rmtree(self.scratch / "cache", ignore_errors=True)
        return self.time("cutecheck", "run", f"--out={self.scratch / 'results'}", *arguments)


def children_cpu_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def checked_out(base: str, folder: Path) -> Path:
    if Path(base, "cutecheck").is_dir():
        return Path(base).resolve()
    archive = subprocess.run(["git", "archive", base], cwd=SUITE_ROOT, capture_output=True)
    if archive.returncode:
        sys.exit(f"--base {base} is neither a checkout nor a commit here: {archive.stderr.decode().strip()}")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return folder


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


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def beside(found: Time, other: Time, name: str) -> str:
    return f"{found}, {found.wall / other.wall:.2f} x {name}"


def time_with_gpu(ours: Checkout, base: Checkout) -> None:
    floor = ours.time("pytest", "--noconftest", f"-n{CORES}", "tools/floor.py")
    row(f"The floor, on {CORES} workers", "", floor, "")
    for name, options, empty, aim in (
        ("Default, empty cache", [], True, "1.5 x the floor"),
        ("`--full`, empty cache", ["--full"], True, "5 x the floor"),
        ("`--full`, full cache", ["--full"], False, ""),
    ):
        times = (checkout.run(*options, "--require-gpu", empty_cache=empty) for checkout in (base, ours))
        row(name, *(beside(found, floor, "the floor") for found in times), aim)


def time_without_gpu(ours: Checkout, base: Checkout) -> None:
    for name, empty, aim in (
        ("Default, empty cache", True, "1.5 x"),
        ("Default, full cache", False, "0.75 x"),
    ):
        before = base.run(empty_cache=empty)
        row(name, before, beside(ours.run(empty_cache=empty), before, "that"), aim)


def measure_parts() -> None:
    ending = call_isolated(worker_megabytes, timeout=1800)
    if not ending.value:
        sys.exit(f"{ending.stderr[-4000:]}\nthe worker failed: {ending.exception or ending.fault}")
    megabytes, pace = "{:.0f} and {:.0f} MB".format(*ending.value), oracle_outputs_a_second() / 1e6
    row("A worker's memory after 100 and 1,000 compiles", "", megabytes, "1 GB")
    row("The oracle's outputs a second", "", f"{pace:.1f} million", "1 million at least")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.speed", description=__doc__)
    parser.add_argument("--base", default=BASE, help="the commit, or a checkout's folder, to measure beside")
    parser.add_argument("--out", type=Path, help="keep the results of the last whole run in this folder")
    parser.add_argument("--parts", action="store_true", help="also measure a worker's memory and the oracle")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="cutecheck-") as folder:
        ours = Checkout(SUITE_ROOT, Path(folder, "ours"))
        base = Checkout(checked_out(options.base, Path(folder, "checkout")), Path(folder, "base"))
        for checkout in (base, ours):  # so that neither pays for Python's bytecode
            checkout.time("pytest", "--collect-only", "-p", "no:cacheprovider")
        row(f"{CORES} cores, {machine().card or 'no GPU'}", Path(options.base).name, "Now", "Aim")
        print("|---|---|---|---|")
        (time_with_gpu if machine().card else time_without_gpu)(ours, base)
        if options.out:
            shutil.copytree(ours.scratch / "results", options.out, dirs_exist_ok=True)
        row("One test by its id, full cache", base.run(ONE_TEST), ours.run(ONE_TEST), "3 s")
    if options.parts:
        measure_parts()


if __name__ == "__main__":
    main()
