"""A function or a command in a fresh process, and how it ended."""

import ctypes
import operator
import os
import signal
import subprocess
import sys

import psutil
import pytest
from support.projects import wait_until

from cutecheck.base.paths import SUITE_ROOT
from cutecheck.host.isolate import call_isolated, run_isolated


def abort_with(words):
    os.write(2, words)
    os.abort()


def hang_with_the_gil():
    ctypes.PyDLL(None).sleep(1000)


def test_a_call_gives_its_value_its_exception_or_its_signal():
    assert call_isolated(bytes, 10**6, timeout=60).value == bytes(10**6)
    assert call_isolated(operator.floordiv, 1, 0, timeout=60).exception.startswith("ZeroDivisionError")
    aborted = call_isolated(abort_with, b"last words", timeout=60)
    assert aborted.fault == "SIGABRT" and "last words" in aborted.stderr
    assert call_isolated(hang_with_the_gil, timeout=0.3).fault == "time-out"


def is_gone(pid):
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("hiding", ["", "setsid", "env -i"])
def test_what_a_command_started_ends_with_it(hiding):
    ending = run_isolated(["sh", "-c", f"{hiding} sleep 1000 & echo $!; sleep 0.1; exit 3"], timeout=60)
    assert (ending.status, ending.fault) == (3, "")
    assert wait_until(lambda: is_gone(ending.stdout), seconds=10)


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_child_gets_time_to_save_and_ends_whatever_ends_its_parent(tmp_path, name):
    log = tmp_path / "log"
    child = ["sh", "-c", "trap 'sleep 0.2; echo saved; exit' TERM; setsid sleep 1000 & echo $$ $!; wait"]
    program = f"from cutecheck.host.isolate import *; run_logged({child}, Path({str(log)!r}))"
    with subprocess.Popen([sys.executable, "-c", program], cwd=SUITE_ROOT, process_group=0) as parent:
        assert wait_until(lambda: log.exists() and log.read_text())
        # It sleeps only once it has handed the child to the tether.
        assert wait_until(lambda: psutil.Process(parent.pid).status() == psutil.STATUS_SLEEPING)
        family = log.read_text().split()
        os.killpg(parent.pid, signal.Signals[name])
    assert wait_until(lambda: all(map(is_gone, family)), seconds=20)
    assert log.read_text().split() == [*family, "saved"]


def test_a_command_is_ended_at_its_limit():
    assert run_isolated([sys.executable, "-c", "while True: pass"], timeout=0.2).fault == "time-out"


EAGER_DSL = """
import contextlib, os
from cuda.bindings import driver
TARGET, IMPORTED_BY = os.environ.get("CUTE_DSL_ARCH"), os.getpid()
with contextlib.suppress(RuntimeError):
    driver.cuInit(0)
os.environ["CUTE_DSL_LIBS"] = "runtime.so"
import torch
torch.is_available()
"""
# Torch has its own way to the driver.
TORCH = """
import os
from cuda.bindings import driver
def is_available():
    if os.environ.get("PYTORCH_NVML_BASED_CUDA_CHECK") != "1":
        driver.STARTED_BY.append(os.getpid())
"""
CALLER = """
import os, types
from cutecheck.host import isolate

def in_the_fork():
    from cuda.bindings import driver
    from cutlass import cute
    driver.cuInit(0)
    assert os.environ["CUTE_DSL_LIBS"] and "PYTORCH_NVML_BASED_CUDA_CHECK" not in os.environ
    return cute.TARGET, cute.IMPORTED_BY == os.getppid(), driver.STARTED_BY == [os.getpid()]

if __name__ == "__main__":
    isolate.machine = lambda: types.SimpleNamespace(card=types.SimpleNamespace(target="sm_90a"))
    print(isolate.call_isolated(in_the_fork, timeout=60).value)
"""


def test_a_release_whose_import_starts_cuda_leaves_that_to_the_fork(tmp_path):
    driver = "import os\nSTARTED_BY = []\ndef cuInit(flags): STARTED_BY.append(os.getpid())"
    packages = dict.fromkeys(["cutlass/__init__.py", "cuda/__init__.py", "cuda/bindings/__init__.py"], "")
    modules = {"cutlass/cute.py": EAGER_DSL, "cuda/bindings/driver.py": driver, "torch.py": TORCH}
    for name, text in (packages | modules | {"caller.py": CALLER}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    environment = {"PYTHONPATH": os.pathsep.join([str(tmp_path), str(SUITE_ROOT), *sys.path])}
    # Without -S, the real DSL puts itself first on the path.
    ending = run_isolated([sys.executable, "-S", tmp_path / "caller.py"], 60, env=environment)
    assert ending.stdout == "('sm_90a', True, True)\n", ending.stderr
