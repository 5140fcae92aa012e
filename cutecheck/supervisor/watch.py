"""In the process that runs tests: keep its warden informed, and stop at a fault that would spread."""

import contextlib
import faulthandler
import json
import os
import resource
import subprocess
import sys
import uuid
from collections.abc import Generator
from pathlib import Path

import pytest

from cutecheck import sanitizer
from cutecheck.supervisor import warden
from cutecheck.supervisor.facts import uses_cuda
from cutecheck.supervisor.settings import DEFAULT_TIMEOUT, has_workers, is_worker, scratch

GAVE_UP = 70  # the exit status of a worker that ends itself
CAUSE = "cutecheck: "  # begins the line in which it says why


def last_words_file(config: pytest.Config, worker: str) -> Path:
    return scratch(config) / f"{worker}.last-words"


class Watch:
    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.limit = 0 if config.getoption("usepdb", False) else config.option.cutecheck_case_timeout
        self.warden: subprocess.Popen[bytes] | None = None
        self.stderr = -1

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
            faulthandler.enable(self.stderr if self.stderr >= 0 else 2, all_threads=False)
        faulthandler.register(warden.STACK_SIGNAL, self.stderr if self.stderr >= 0 else 2, all_threads=False)
        token = f"CUTECHECK_WARD_{uuid.uuid4().hex}"
        orders = json.dumps([os.getpid(), owner or os.getppid(), self.stderr, token, last_words])
        self.warden = subprocess.Popen(
            [sys.executable, "-P", warden.__file__, orders],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL if last_words else None,
            bufsize=0,
            pass_fds=[self.stderr] if self.stderr >= 0 else [],
            start_new_session=True,
        )
        os.environ[token] = "1"
        self.token = token

    @pytest.hookimpl(wrapper=True)
    def pytest_collection(self) -> Generator[None, object, object]:
        self._tell("", self.limit and max(self.limit, DEFAULT_TIMEOUT))
        try:
            return (yield)
        finally:
            self._tell("", 0)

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

    def pytest_enter_pdb(self) -> None:
        self._tell("", 0)

    def pytest_unconfigure(self) -> None:
        if self.warden and self.warden.stdin:
            self._tell("", 0)
            del os.environ[self.token]
            self.warden.stdin.close()
            with contextlib.suppress(subprocess.TimeoutExpired):  # a forked child may hold the pipe open
                self.warden.wait(1)

    def _checked(self, item: pytest.Item) -> Generator[None, None, None]:
        """A worker must end inside the test's own phase, or xdist blames the next test, or reports two."""
        try:
            yield
        finally:
            poison = _poison()
            fault = sanitizer.claim_findings() or poison
            if fault and is_worker(self.config):
                os.write(self.stderr if self.stderr >= 0 else 2, f"\n{CAUSE}{fault}\n".encode())
                os._exit(GAVE_UP)
            if fault and not item.session.shouldstop:
                item.session.shouldstop = f"{item.nodeid}: {fault}. Use -n, and the other tests go on."
                pytest.fail(fault, pytrace=False)

    def _tell(self, test: str, seconds: float) -> None:
        if self.warden and self.warden.stdin:
            with contextlib.suppress(BrokenPipeError):
                self.warden.stdin.write(json.dumps([test, seconds]).encode() + b"\n")

    def _captured_stderr(self) -> int:
        """The file in which pytest captures a test's stderr. It has no name, so it would die with us."""
        capture = self.config.pluginmanager.getplugin("capturemanager")
        if not capture or self.config.getoption("capture") != "fd":
            return -1
        capture.resume_global_capture()
        descriptor = os.dup(2)
        capture.suspend_global_capture()
        return descriptor


def _poison() -> str:
    """Waiting for the GPU also pins a kernel that never ends on the test that launched it."""
    try:
        if uses_cuda():
            sys.modules["torch.cuda"].synchronize()
    except RuntimeError as error:
        return f"the CUDA context is poisoned, and every later call would fail ({str(error).splitlines()[0]})"
    return ""
