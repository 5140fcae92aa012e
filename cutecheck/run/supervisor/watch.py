"""In the process that runs tests: keep its warden informed, and stop at a fault that would spread."""

import contextlib
import faulthandler
import fcntl
import gc
import hashlib
import json
import os
import resource
import subprocess
import sys
import tempfile
import traceback
import uuid
from collections.abc import Generator
from pathlib import Path

import pytest

from cutecheck.base.files import write_atomically
from cutecheck.run import limits
from cutecheck.run.internals import has_workers, sendable, tear_down_for
from cutecheck.run.sanitizer import attach
from cutecheck.run.supervisor import warden
from cutecheck.run.supervisor.facts import selection_of, uses_cuda
from cutecheck.run.supervisor.settings import is_worker, scratch

GAVE_UP = 70  # the exit status of a worker that ends itself
POISONED = "the CUDA context is poisoned"


def last_words_file(config: pytest.Config, worker: str) -> Path:
    return scratch(config) / f"{worker}.last-words"


def fault_file(config: pytest.Config, worker: str) -> Path:
    """A worker that ends itself says why in it."""
    return scratch(config) / f"{worker}.fault"


def crash_mark(config: pytest.Config, test: str) -> Path:
    """It exists if the test has crashed, and xdist will queue it again."""
    return scratch(config) / f"{hashlib.sha256(sendable(test).encode()).hexdigest()}.crashed"


class Watch:
    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.limit = 0 if config.getoption("usepdb", False) else config.option.cutecheck_case_timeout
        self.warden: subprocess.Popen[bytes] | None = None
        self.token = f"CUTECHECK_WARD_{uuid.uuid4().hex}"
        self.stderr = -1  # the file that holds this process's native stderr
        self.real_stderr = -1  # where that is passed on to, if pytest does not capture it

    @pytest.hookimpl(trylast=True)
    def pytest_sessionstart(self) -> None:
        if has_workers(self.config):
            return
        self.stderr, last_words, owner = self._captured_stderr(), "", os.getpid()
        if is_worker(self.config):
            given = self.config.workerinput  # type: ignore[attr-defined]
            last_words, owner = str(last_words_file(self.config, given["workerid"])), given["cutecheck_owner"]
            with contextlib.suppress(PermissionError):  # it leads a session already
                os.setpgid(0, 0)
            resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))
            if self.stderr < 0:
                self._capture_stderr()
            faulthandler.enable(self.stderr, all_threads=False)
        faulthandler.register(warden.STACK_SIGNAL, self.stderr if self.stderr >= 0 else 2, all_threads=False)
        orders = json.dumps([os.getpid(), owner or os.getppid(), self.stderr, self.token, last_words])
        self.warden = subprocess.Popen(
            [sys.executable, "-P", warden.__file__, orders],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL if last_words else None,
            bufsize=0,
            pass_fds=[self.stderr] if self.stderr >= 0 else [],
            start_new_session=True,
        )
        os.environ[self.token] = "1"

    @pytest.hookimpl(wrapper=True)
    def pytest_collection(self) -> Generator[None, object, object]:
        try:
            return (yield)
        finally:
            self._tell("", 0)

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        """An import can abort or hang too."""
        self._tell(collector.nodeid.partition("::")[0], self.limit and limits.outside_tests(self.limit))

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: pytest.Item | None) -> bool | None:
        if not is_worker(self.config) or not crash_mark(self.config, item.nodeid).exists():
            return None
        tear_down_for(item, nextitem)
        return True

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, None, None]:
        self._tell(item.nodeid, self.limit)
        yield from self._checked(item)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        yield from self._checked(item)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> Generator[None, None, None]:
        try:
            yield from self._checked(item)
        finally:
            self._tell("", 0)
            self._pass_on_stderr()

    def pytest_enter_pdb(self) -> None:
        self._tell("", 0)

    def pytest_unconfigure(self) -> None:
        if self.real_stderr >= 0:
            self._pass_on_stderr()
            os.dup2(self.real_stderr, 2)
        if is_worker(self.config) and not selection_of(self.config).project:
            gc.freeze()  # or the exit walks through all of torch and the DSL, several times
        if self.warden and self.warden.stdin:
            self._tell("", 0)
            os.environ.pop(self.token, None)
            self.warden.stdin.close()
            with contextlib.suppress(subprocess.TimeoutExpired):  # a forked child may hold the pipe open
                self.warden.wait(1)

    def _checked(self, item: pytest.Item) -> Generator[None, None, None]:
        """A worker must end inside the test's own phase, or xdist blames the next test, or reports two."""
        raised = None
        try:
            yield
        except Exception as error:
            raised = error
            raise
        finally:
            poison = _poison()
            fault = attach.claim_findings() or poison
            if fault and is_worker(self.config):
                story = "".join(traceback.format_exception(raised)) if raised else ""
                os.write(self.stderr, f"{story}\ncutecheck: {fault}\n".encode(errors="replace"))
                write_atomically(fault_file(self.config, os.environ["PYTEST_XDIST_WORKER"]), fault)
                os._exit(GAVE_UP)
            if fault and not item.session.shouldstop:
                item.session.shouldstop = f"{POISONED} after {item.nodeid}: with -n, the other tests go on"
                pytest.fail(fault, pytrace=False)

    def _tell(self, test: str, seconds: float) -> None:
        if self.warden and self.warden.stdin:
            with contextlib.suppress(BrokenPipeError):
                self.warden.stdin.write(json.dumps([sendable(test), seconds]).encode() + b"\n")

    def _captured_stderr(self) -> int:
        """The file in which pytest captures a test's stderr. It has no name, so it would die with us."""
        capture = self.config.pluginmanager.getplugin("capturemanager")
        if not capture or self.config.getoption("capture") != "fd":
            return -1
        capture.resume_global_capture()
        descriptor = os.dup(2)
        capture.suspend_global_capture()
        return descriptor

    def _capture_stderr(self) -> None:
        """As under -s. A crash's report needs it all the same."""
        with tempfile.TemporaryFile() as file:
            self.stderr, self.real_stderr = os.dup(file.fileno()), os.dup(2)
        fcntl.fcntl(self.stderr, fcntl.F_SETFL, os.O_APPEND)
        os.dup2(self.stderr, 2)

    def _pass_on_stderr(self) -> None:
        if self.real_stderr >= 0:
            with open(self.real_stderr, "wb", closefd=False) as real:
                real.write(os.pread(self.stderr, os.fstat(self.stderr).st_size, 0))
            os.ftruncate(self.stderr, 0)


def _poison() -> str:
    """Waiting for the GPU also pins a kernel that never ends on the test that launched it."""
    try:
        if uses_cuda():
            sys.modules["torch.cuda"].synchronize()
    except RuntimeError as error:
        return f"{POISONED}, and every later call would fail ({str(error).splitlines()[0]})"
    return ""
