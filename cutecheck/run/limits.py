"""The time limit on what comes before and after the tests: imports, hooks, and the process's exit.

It is the kernel's alarm, which ends even native code, and lasts until Python itself has gone.
"""

import faulthandler
import math
import os
import signal

from cutecheck.host.isolate import describe_status

DEFAULT_TIMEOUT = 300.0
LONGEST_ALARM = 2**29
STDERR = os.dup(2)  # before pytest captures it


def outside_tests(case_timeout: float) -> int:
    """A limit chosen for tests may be too short for an import."""
    return min(math.ceil(max(case_timeout, DEFAULT_TIMEOUT)), LONGEST_ALARM)


def end_process_in(seconds: int) -> None:
    """It leaves its Python stack on stderr."""
    faulthandler.unregister(signal.SIGALRM)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    faulthandler.register(signal.SIGALRM, STDERR, all_threads=False, chain=True)
    signal.alarm(seconds)


def cancel() -> None:
    signal.alarm(0)


def describe_death(status: int, case_timeout: float) -> str:
    if status == -signal.SIGALRM:
        return f"timed out: the process was still running after {outside_tests(case_timeout)} s"
    return f"the process died with {describe_status(status)}"
