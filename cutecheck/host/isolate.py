"""Run a function or a command in a fresh process with a time limit, and say how it ended."""

import contextlib
import math
import multiprocessing
import multiprocessing.forkserver
import os
import resource
import signal
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from multiprocessing.connection import Connection, wait
from multiprocessing.context import ForkServerContext
from pathlib import Path
from typing import Any

from cutecheck.host.gpu import machine

ORPHAN_SECONDS = 15  # past its limit, a child whose caller was killed ends itself


@dataclass(frozen=True)
class Ending:
    value: Any = None  # what a function returned
    exception: str = ""  # or what it raised, as `Type: message`
    status: int = 0  # the exit status, or minus the signal
    timed_out: bool = False
    stdout: str = ""  # of a command
    stderr: str = ""  # native output included

    @property
    def fault(self) -> str:
        """`time-out`, a signal's name, or nothing if the process ended by itself."""
        return "time-out" if self.timed_out else describe_status(self.status) if self.status < 0 else ""


def describe_status(status: int) -> str:
    with contextlib.suppress(ValueError):
        return signal.Signals(-status).name
    return f"exit status {status}"


def stopping_signals() -> list[signal.Signals]:
    """Those that ask a run to stop. Under nohup, SIGHUP does not."""
    hangs_up = signal.getsignal(signal.SIGHUP) != signal.SIG_IGN
    return [signal.SIGINT, signal.SIGTERM, *([signal.SIGHUP] if hangs_up else [])]


@contextlib.contextmanager
def handling(numbers: Sequence[int], handler: Callable[[int, Any], object]) -> Iterator[None]:
    usual = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, restored in usual.items():
            signal.signal(number, restored)


def call_isolated(function: Callable[..., Any], *arguments: Any, timeout: float) -> Ending:
    """The function, its arguments and its value must pickle. The DSL is already imported in the child."""
    context = _forkserver()
    receiver, sender = context.Pipe(duplex=False)
    with tempfile.NamedTemporaryFile() as log, receiver:
        child = context.Process(target=_serve, args=(function, arguments, sender, log.name, timeout))
        child.start()
        sender.close()
        value, exception = None, ""
        try:
            timed_out = not wait([receiver, child.sentinel], timeout)
            with contextlib.suppress(EOFError):
                if receiver.poll():
                    value, exception = receiver.recv()
            child.join(0 if timed_out else 10)
        finally:
            _kill_group(child.pid)
            child.kill()
            child.join()
        stderr = log.read().decode(errors="replace")
        return Ending(value, exception, child.exitcode or 0, timed_out, stderr=stderr)


def run_isolated(
    command: Sequence[str | Path],
    timeout: float | None,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
) -> Ending:
    """Output goes to files, not pipes, which a child that outlives the command would hold open."""
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=out, stderr=err, cwd=cwd, env=env, process_group=0
        )
        try:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(timeout)
            timed_out = process.returncode is None
        finally:
            _kill_group(process.pid)
            process.wait()
        out.seek(0)
        err.seek(0)
        stdout, stderr = (file.read().decode(errors="replace") for file in (out, err))
        return Ending(status=process.returncode, timed_out=timed_out, stdout=stdout, stderr=stderr)


@cache
def _forkserver() -> ForkServerContext:
    context = multiprocessing.get_context("forkserver")
    card = machine().card
    context.set_forkserver_preload(["cutlass.cute", *(["torch"] if card else [])])
    # Without a target, older releases start CUDA at the import to find one, and a fork of that can't use it.
    borrowed = card and "CUTE_DSL_ARCH" not in os.environ
    if card and borrowed:
        os.environ["CUTE_DSL_ARCH"] = card.target
    multiprocessing.forkserver.ensure_running()
    if borrowed:
        del os.environ["CUTE_DSL_ARCH"]
    return context


def _serve(
    function: Callable[..., Any], arguments: tuple[Any, ...], sender: Connection, log: str, timeout: float
) -> None:
    os.setpgid(0, 0)
    signal.alarm(math.ceil(timeout) + ORPHAN_SECONDS)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    descriptor = os.open(log, os.O_WRONLY | os.O_APPEND)
    os.dup2(descriptor, 1)
    os.dup2(descriptor, 2)
    try:
        sender.send((function(*arguments), ""))
    except Exception as error:
        traceback.print_exc()
        sender.send((None, f"{type(error).__name__}: {error}"))
    sys.stderr.flush()


def _kill_group(leader: int | None) -> None:
    if leader:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)
