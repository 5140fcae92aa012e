"""A process that lasts from call to call, for work that is quick and may crash.

It is a fork of a parent that has made the slow imports, so the next one starts in milliseconds.
"""

import contextlib
import os
import pickle
import resource
import signal
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Callable, Sequence
from functools import cached_property
from multiprocessing.connection import Connection, Pipe
from multiprocessing.reduction import recv_handle, send_handle
from typing import IO, Any, NoReturn

from cutecheck.host.forker import why_it_cannot_fork
from cutecheck.host.isolate import Ending, end_with_parent
from cutecheck.host.tuning import tune_for_compiling

FIRST_CALLS: list[Callable[[], object]] = []  # what each new process does first, such as planting a fault
CALLS_A_PROCESS = 200  # the DSL leaves threads and memory behind each compile
SECONDS_TO_DIE = 10
START = (
    "import sys; sys.path[:] = sys.argv[3:]; from cutecheck.host.kept import fork_on_request; "
    "fork_on_request(int(sys.argv[1]), sys.argv[2].split())"
)


class KeptProcess:
    """It starts at the first call, and again after a crash or a hang. It ends when its caller does."""

    def __init__(self, imports: Sequence[str] = ()) -> None:
        self._imports = imports
        self._parent: subprocess.Popen[bytes] | None = None
        self._connection: Connection | None = None
        self._calls = 0

    def call(self, function: Callable[..., Any], *arguments: Any, timeout: float) -> Ending:
        """The function, its arguments and its value must pickle."""
        if self._calls >= CALLS_A_PROCESS:
            self._finish(patience=0)
        setup = [] if self._connection else FIRST_CALLS
        timed_out = False
        try:
            connection = self._connection = self._connection or self._start()
            self._calls += 1
            self._log.seek(0)
            self._log.truncate()
            with contextlib.suppress(EOFError, ConnectionError):
                connection.send((sys.path, pickle.dumps(setup), pickle.dumps((function, arguments))))
                timed_out = not connection.poll(timeout)
                if not timed_out:
                    value, exception = connection.recv()
                    return Ending(value, exception, stderr=self._output())
            status = self._finish(patience=0 if timed_out else SECONDS_TO_DIE)
        except BaseException:  # its answer would be taken for the next call's
            self.end()
            raise
        return Ending(status=status, timed_out=timed_out, stderr=self._output())

    def end(self) -> int:
        """Its parent too."""
        parent, self._parent, self._connection, self._calls = self._parent, None, None, 0
        if not parent:
            return 0
        parent.kill()
        self._orders.close()
        return parent.wait()

    def _finish(self, patience: float) -> int:
        """End the process, and give its exit status. A parent that could not fork was that process."""
        self._connection, self._calls = None, 0
        with contextlib.suppress(EOFError, ConnectionError):
            if self._orders.poll(patience):
                child = self._orders.recv()
                if not self._orders.poll(patience):
                    with contextlib.suppress(ProcessLookupError):
                        os.kill(child, signal.SIGKILL)
                return int(self._orders.recv())
        if self._parent:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._parent.wait(patience)
        return self.end()

    def _start(self) -> Connection:
        if not self._parent or self._parent.poll() is not None:
            self._start_parent()
        ours, theirs = Pipe()
        with theirs:
            send_handle(self._orders, theirs.fileno(), 0)
        return ours

    def _start_parent(self) -> None:
        self._orders, theirs = Pipe()
        with theirs:
            self._parent = subprocess.Popen(
                [sys.executable, "-P", "-c", START, str(theirs.fileno()), " ".join(self._imports), *sys.path],
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
                pass_fds=[theirs.fileno()],
            )

    @cached_property
    def _log(self) -> IO[bytes]:
        return tempfile.TemporaryFile("a+b", buffering=0)

    def _output(self) -> str:
        self._log.seek(0)
        return self._log.read().decode(errors="replace")


def fork_on_request(descriptor: int, imports: list[str]) -> NoReturn:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    tune_for_compiling()
    orders, can_fork = Connection(descriptor), not why_it_cannot_fork(imports)
    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            with Connection(recv_handle(orders)) as connection:
                if not can_fork:
                    _serve(connection)
                if not (child := os.fork()):
                    end_with_parent()
                    orders.close()
                    _serve(connection)
            orders.send(child)
            orders.send(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    os._exit(0)


def _serve(connection: Connection) -> NoReturn:
    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            sys.path[:], setup, request = connection.recv()
            for prepare in pickle.loads(setup):
                prepare()
            try:
                function, arguments = pickle.loads(request)
                answer = function(*arguments), ""
            except Exception as error:
                traceback.print_exc()
                answer = None, f"{type(error).__name__}: {error}"
            sys.stdout.flush()
            connection.send(answer)
    os._exit(0)
