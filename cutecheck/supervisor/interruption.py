"""In the controller: Ctrl-C and SIGTERM end the run at once, with what has finished on record."""

import contextlib
import signal
import threading
import time
from types import FrameType

import psutil
import pytest

from cutecheck.supervisor.recorder import Recorder
from cutecheck.supervisor.settings import has_workers

GRACE_SECONDS = 10  # in which a second signal does not interrupt the writing of the results


class Interruption:
    def __init__(self, config: pytest.Config, recorder: Recorder) -> None:
        self.config, self.recorder = config, recorder
        self.signalled = -float("inf")
        if threading.current_thread() is threading.main_thread():
            usual = {number: signal.signal(number, self._interrupt) for number in (signal.SIGINT, signal.SIGTERM)}
            config.add_cleanup(lambda: [signal.signal(*pair) for pair in usual.items()])  # type: ignore[arg-type]

    def _interrupt(self, number: int, frame: FrameType | None) -> None:
        if time.monotonic() - self.signalled > GRACE_SECONDS:
            self.signalled = time.monotonic()
            raise KeyboardInterrupt(f"interrupted by {signal.Signals(number).name}")

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self.recorder.stopped_by = str(excinfo.value) or "interrupted"
        if has_workers(self.config) and self.signalled > -float("inf"):
            # A worker that hangs would never obey xdist. Its warden is spared, to end what it started.
            for process in psutil.Process().children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    if not any(part.endswith("warden.py") for part in process.cmdline()):
                        process.kill()
