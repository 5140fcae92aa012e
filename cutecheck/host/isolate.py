"""Run a function or a command in a fresh process with a time limit, and say how it ended.

Every child ends with its parent, whatever signal ends that, and takes its own children along.
"""

import contextlib
import ctypes
import multiprocessing
import multiprocessing.forkserver
import os
import resource
import signal
import subprocess
import sys
import tempfile
import traceback
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from multiprocessing.connection import Connection, wait
from multiprocessing.context import ForkServerContext
from pathlib import Path
from typing import IO, Any, cast

from cutecheck.host import tether
from cutecheck.host.gpu import machine

SECONDS_TO_SAVE = 30
PR_SET_PDEATHSIG = 1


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


def unwind_on_termination() -> None:
    """Let SIGTERM and SIGHUP unwind the command as Ctrl-C does, so that it can keep what it has."""
    for number in set(stopping_signals()) - {signal.SIGINT}:
        signal.signal(number, lambda number, _: sys.exit(128 + number))


def end_with_parent() -> None:
    """In a fork that starts nothing itself. It costs far less than a tether."""
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


@contextlib.contextmanager
def started(
    command: Sequence[str | Path], env: Mapping[str, str] | None = None, grace: float = 0, **options: Any
) -> Iterator["subprocess.Popen[bytes]"]:
    """A child that ends, with all that it started, when the block does or this process dies.

    With a `grace`, it first gets SIGTERM and that many seconds. The options are Popen's.
    """
    with contextlib.ExitStack() as reaping, _tether(grace) as (token, hold):
        environment = {**(os.environ if env is None else env), token: "1"}
        process = subprocess.Popen(command, env=environment, **{"process_group": 0, **options})
        reaping.enter_context(process)
        hold(process.pid)
        yield process


@contextlib.contextmanager
def tethered(child: int) -> Iterator[None]:
    """A child that is already running ends, with its group, when the block does or this process dies."""
    with _tether(grace=0) as (_, hold):
        hold(child)
        yield


def call_isolated(function: Callable[..., Any], *arguments: Any, timeout: float) -> Ending:
    """The function, its arguments and its value must pickle. The DSL is already imported in the child."""
    context = _forkserver()
    receiver, sender = context.Pipe(duplex=False)
    with tempfile.NamedTemporaryFile() as log, receiver:
        value, exception = None, ""
        with _tether(grace=0) as (token, hold):
            child = context.Process(target=_serve, args=(function, arguments, sender, log.name, token))
            child.start()
            hold(child.pid or 0)
            sender.close()
            timed_out = not wait([receiver, child.sentinel], timeout)
            with contextlib.suppress(EOFError):
                if receiver.poll():
                    value, exception = receiver.recv()
            child.join(0 if timed_out else 10)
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
        with started(command, env, stdin=subprocess.DEVNULL, stdout=out, stderr=err, cwd=cwd) as process:
            timed_out = not _ends_within(process, timeout)
        out.seek(0)
        err.seek(0)
        stdout, stderr = (file.read().decode(errors="replace") for file in (out, err))
        return Ending(status=process.returncode, timed_out=timed_out, stdout=stdout, stderr=stderr)


def run_logged(
    command: Sequence[str | Path],
    log: Path,
    timeout: float | None = None,
    env: Mapping[str, str] | None = None,
) -> Ending:
    """For one of our own commands: however it is stopped, it gets time to save. Its output is in `log`."""
    with (
        log.open("wb") as file,
        started(command, env, SECONDS_TO_SAVE, stdin=subprocess.DEVNULL, stdout=file, stderr=file) as process,
    ):
        timed_out = not _ends_within(process, timeout)
    return Ending(status=process.returncode, timed_out=timed_out)


def _ends_within(process: "subprocess.Popen[bytes]", seconds: float | None) -> bool:
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(seconds)
    return process.returncode is not None


@contextlib.contextmanager
def _tether(grace: float) -> Iterator[tuple[str, Callable[[int], object]]]:
    """Gives a variable to set in the child's environment, and a function to call with the child's id."""
    token = f"CUTECHECK_TETHER_{uuid.uuid4().hex}"
    command = [sys.executable, "-I", "-S", tether.__file__, str(os.getpid()), token, str(grace)]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, bufsize=0, start_new_session=True
    ) as keeper:
        pipe = cast(IO[bytes], keeper.stdin)
        try:
            yield token, lambda child: pipe.write(b"%16d" % child)
        finally:
            keeper.communicate(b"%16d" % 0)


@cache
def _forkserver() -> ForkServerContext:
    context = multiprocessing.get_context("forkserver")
    card = machine().card
    context.set_forkserver_preload(["cutecheck.host.preload", "torch"] if card else ["cutlass.cute"])
    # Older releases look for their target at the import, and there they may not ask the driver.
    borrowed = card and "CUTE_DSL_ARCH" not in os.environ
    if card and borrowed:
        os.environ["CUTE_DSL_ARCH"] = card.target
    multiprocessing.forkserver.ensure_running()
    if borrowed:
        del os.environ["CUTE_DSL_ARCH"]
    return context


def _serve(
    function: Callable[..., Any], arguments: tuple[Any, ...], sender: Connection, log: str, token: str
) -> None:
    os.setpgid(0, 0)
    os.environ[token] = "1"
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
