"""In the controller: Ctrl-C and SIGTERM end the run at once, with what has finished on record."""

import contextlib
import signal
import threading
import time
from types import FrameType

import psutil
import pytest

from cutecheck.host.isolate import handling, stopping_signals
from cutecheck.run.internals import has_workers
from cutecheck.run.supervisor import warden
from cutecheck.run.supervisor.recorder import Recorder

GRACE_SECONDS = 10  # in which a signal does not interrupt the writing of the results


class Interruption:
    def __init__(self, config: pytest.Config, recorder: Recorder) -> None:
        self.config, self.recorder = config, recorder
        self.deaf_until = 0.0
        if threading.current_thread() is threading.main_thread():
            handlers = contextlib.ExitStack()
            handlers.enter_context(handling(stopping_signals(), self._interrupt))
            config.add_cleanup(handlers.close)

    def _interrupt(self, number: int, frame: FrameType | None) -> None:
        if time.monotonic() > self.deaf_until:
            self.deaf_until = time.monotonic() + GRACE_SECONDS
            self.recorder.signal = signal.Signals(number).name
            raise KeyboardInterrupt(f"interrupted by {self.recorder.signal}")

    def pytest_keyboard_interrupt(self) -> None:
        if has_workers(self.config) and self.recorder.signal:
            kill_children()  # a worker that hangs would never obey xdist

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        self.deaf_until = time.monotonic() + GRACE_SECONDS


def kill_children() -> None:
    """Wardens are spared, to end what has left the family."""
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            if warden.__file__ not in process.cmdline():
                process.kill()
