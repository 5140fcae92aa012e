"""One round of the compile times, in a new process: the DSL's import, then each kernel's first compile.

A core's speed can halve within a tenth of a second, so the peer runs all the while, in a fork on the same
core. As a program, this prints each name's (our seconds, the peer's).
"""

import array
import ast
import contextlib
import gc
import importlib
import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO, Any

from cutecheck.base.paths import expose_suite

TARGET = "sm_90a"
NAMES = ("import", "small", "unrolled", "gemm")
PEER_SOURCE = "def f(a, b):\n    for i in range(a):\n        b = (b ^ a[i]) * 5 if i % 3 else [b, a.x]\n" * 6
PEER_TURNS = 100  # whose time is the peer's
PEER_NICENESS = 3  # it gets a third of the core


class Peer:
    """Python's own compiler. Like the DSL's, it is part Python and part native, and works on trees."""

    def __init__(self, log: IO[bytes]) -> None:
        """The log gets the fork's CPU time after each turn."""
        self.log, parent = log.fileno(), os.getpid()
        if not os.fork():
            try:
                os.nice(PEER_NICENESS)
                while os.getppid() == parent:
                    compile(ast.unparse(ast.parse(PEER_SOURCE)), "peer", "exec")
                    os.write(self.log, array.array("d", [time.process_time()]))
            finally:
                os._exit(0)
        self._after(PEER_TURNS // 4)

    def beside(self, work: Callable[[], object]) -> tuple[float, float]:
        """The work's seconds, and the peer's at the pace that it had meanwhile."""
        first = len(self._after(0)) - 1
        seconds = seconds_of(work)
        ends = self._after(first + 1)[first:]
        return seconds, PEER_TURNS * (ends[-1] - ends[0]) / (len(ends) - 1)

    def _after(self, turns: int) -> "array.array[float]":
        while (size := os.fstat(self.log).st_size) <= 8 * turns:
            time.sleep(0.005)
        return array.array("d", os.pread(self.log, size, 0))


def seconds_of(work: Callable[[], object]) -> float:
    """As on an idle machine: the time that passed, less that spent in the queue for a core."""
    before = _clocks()
    work()
    passed, used, queued = (now - then for now, then in zip(_clocks(), before, strict=True))
    return max(used, passed - queued) if queued else used


def _clocks() -> tuple[float, float, float]:
    """Where Linux keeps no account of the queue, the last stays 0."""
    queued = 0
    for account in Path("/proc/self/task").glob("*/schedstat"):
        with contextlib.suppress(OSError):  # the thread has ended
            queued += int(account.read_text().split()[1])
    children = sum(os.times()[2:4])
    return time.perf_counter(), time.process_time() + children, queued / 1e9


def compiling(name: str) -> Callable[[str], object]:
    from cutecheck.standalone.tensors import TensorSpec, compile_kernel
    from kernels.gemm.tuned_gemm import TunedGemm
    from kernels.speed.counters import UnrolledChain, launch_with_one

    words = [TensorSpec("s32", (UnrolledChain.steps,), (1,))]
    matrices = [TensorSpec("f16", (1, 256, 256), (256 * 256, 256, 1), dynamic=True)] * 3
    kernels: dict[str, tuple[Any, Any]] = {
        "small": (launch_with_one, words),
        "unrolled": (UnrolledChain(), words),
        "gemm": (TunedGemm(), matrices),
    }
    return partial(compile_kernel, *kernels[name], TARGET)


def time_round(names: list[str]) -> dict[str, tuple[float, float]]:
    times = {}
    with tempfile.TemporaryFile() as log:
        peer = Peer(log)
        for name in names:
            if name == "import":
                times[name] = peer.beside(partial(importlib.import_module, "cutlass.cute"))
                continue
            with tempfile.TemporaryDirectory() as folder:
                work = partial(compiling(name), folder)
                gc.collect()  # or a full collection falls on whichever compile crosses its threshold
                times[name] = peer.beside(work)
    return times


if __name__ == "__main__":
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    expose_suite()
    print("\n" + json.dumps(time_round(sys.argv[1:])), flush=True)
    os._exit(0)
