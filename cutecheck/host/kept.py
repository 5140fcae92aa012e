"""A process that lasts from call to call, for work that is quick and may crash."""

import contextlib
import os
import pickle
import resource
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection, Pipe
from typing import Any

from cutecheck.host.isolate import Ending

FIRST_CALLS: list[Callable[[], object]] = []  # what each new process does first, such as planting a fault
CALLS_A_PROCESS = 200  # the DSL leaves threads and memory behind each compile
START = (
    "import sys; sys.path[:] = sys.argv[2:]; from cutecheck.host.kept import serve; serve(int(sys.argv[1]))"
)


class KeptProcess:
    """It starts at the first call, and again after a crash or a hang. It ends when its caller does."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._calls = 0

    def call(self, function: Callable[..., Any], *arguments: Any, timeout: float) -> Ending:
        """The function, its arguments and its value must pickle."""
        if self._calls >= CALLS_A_PROCESS:
            self.end()
        setup = [] if self._process else FIRST_CALLS
        self._process = self._process or self._start()
        self._calls += 1
        self._log.seek(0)
        self._log.truncate()
        timed_out = False
        try:
            with contextlib.suppress(EOFError, ConnectionError):
                self._connection.send((setup, pickle.dumps((function, arguments))))
                timed_out = not self._connection.poll(timeout)
                if not timed_out:
                    value, exception = self._connection.recv()
                    return Ending(value, exception, stderr=self._output())
        except BaseException:  # its answer would be taken for the next call's
            self.end()
            raise
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(0 if timed_out else 10)
        stderr = self._output()
        return Ending(status=self.end(), timed_out=timed_out, stderr=stderr)

    def end(self) -> int:
        process, self._process, self._calls = self._process, None, 0
        if not process:
            return 0
        process.kill()
        self._connection.close()
        self._log.close()
        return process.wait()

    def _start(self) -> "subprocess.Popen[bytes]":
        self._connection, theirs = Pipe()
        self._log = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115
        with theirs:
            return subprocess.Popen(
                [sys.executable, "-P", "-c", START, str(theirs.fileno()), *sys.path],
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
                pass_fds=[theirs.fileno()],
            )

    def _output(self) -> str:
        self._log.seek(0)
        return self._log.read().decode(errors="replace")


def serve(descriptor: int) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    connection = Connection(descriptor)
    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            setup, request = connection.recv()
            for prepare in setup:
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
