"""A function or a command in a fresh process, and how it ended."""

import ctypes
import operator
import os
import sys

import psutil
from support.projects import wait_until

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


def test_what_a_command_started_ends_with_it():
    ending = run_isolated(["sh", "-c", "sleep 1000 & echo $!; exit 3"], timeout=60)
    assert (ending.status, ending.fault) == (3, "")

    def is_gone():
        try:
            return psutil.Process(int(ending.stdout)).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    assert wait_until(is_gone, seconds=10)


def test_a_command_is_ended_at_its_limit():
    assert run_isolated([sys.executable, "-c", "while True: pass"], timeout=0.2).fault == "time-out"
