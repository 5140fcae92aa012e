"""In the controller: turn a worker's death into the failure of the one test that met it."""

import contextlib
import json
import re
import signal
import subprocess
import time
from collections.abc import Generator
from dataclasses import dataclass
from typing import Any, Literal

import pytest
from packaging.version import Version

from cutecheck.results.record import LoadError
from cutecheck.run import internals, limits
from cutecheck.run.sanitizer import attach
from cutecheck.run.supervisor.facts import epilogue
from cutecheck.run.supervisor.outcomes import failure_outside_tests, load_error, project_line
from cutecheck.run.supervisor.recorder import Recorder
from cutecheck.run.supervisor.settings import scratch
from cutecheck.run.supervisor.watch import crash_mark, fault_file, last_words_file

PATIENCE_SECONDS = 10
GROUPING_MODES = ("loadscope", "loadfile", "loadgroup")  # they queue a test that crashed again
PLUMBING_FRAME = re.compile(
    r'^  File "(<string>|<frozen .*|.*/(_pytest|pluggy|xdist|execnet|supervisor)/.*)", line.*\n(    .*\n)*',
    re.MULTILINE,
)


@dataclass(frozen=True)
class Death:
    test: str
    cause: str
    stderr: str = ""

    @property
    def report(self) -> str:
        return f"{self.cause}\n\nNative stderr:\n{self.stderr}" if self.stderr else self.cause


class Crashes:
    def __init__(self, config: pytest.Config, recorder: Recorder) -> None:
        self.config, self.recorder = config, recorder
        self.case_timeout = config.option.cutecheck_case_timeout
        self.collected: set[str] = set()  # workers
        self.finished: list[Any] = []  # those that have yet to exit
        self.unclaimed: dict[str, Death] = {}  # by worker
        if config.option.maxworkerrestart is None:
            config.option.maxworkerrestart = "1000000"

    def pytest_xdist_setupnodes(self) -> None:
        internals.hear_every_collection(self.config, lambda node: self.collected.add(node.gateway.id))

    def pytest_testnodedown(self, node: Any, error: object) -> None:
        if not error or hasattr(node, "workeroutput"):
            self.finished.append(node)
            return
        if isinstance(error, Exception) and not internals.has_started(node):  # as a conftest may raise there
            self.recorder.add_error(found := load_error("a worker", str(error), [self.config.rootpath]))
            internals.stop_workers(self.config, f"a worker could not start: {found.reason}")
            return
        death = self._inquire(node)
        if node.gateway.id in self.collected:
            self.unclaimed[node.gateway.id] = death
            if self.config.option.dist in GROUPING_MODES:
                self._keep_from_repeating(death)
            if not death.test and internals.is_shutting_down(self.config):
                internals.replace_no_more_workers(self.config)  # each might die as it finishes
            return
        held_tests = internals.take_tests_from(self.config, node)
        if internals.is_shutting_down(self.config) and not held_tests:
            internals.replace_no_more_workers(self.config)  # others ran the tests that it was started for
        else:
            line = project_line(death.stderr, [self.config.rootpath])
            self.recorder.add_error(LoadError(death.test or "collection", death.cause, death.report, line))
            internals.stop_workers(self.config, f"a worker died while it collected the tests: {death.cause}")

    def pytest_handlecrashitem(self, crashitem: str, report: Any, sched: Any) -> None:
        death = self.unclaimed.pop(report.node.gateway.id, None)
        if not death:
            return
        if death.test and death.test != crashitem:
            # A plugin ran a test that it had put off. Not every mode of xdist can queue the other again.
            report.nodeid = death.test
            with contextlib.suppress(NotImplementedError):
                sched.mark_test_pending(crashitem)
        report.location = _location(report.nodeid)
        report.when, report.longrepr = self._phase(report.nodeid), self._with_epilogue(report.nodeid, death)
        internals.count_toward_maxfail(self.config, report)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtestloop(self) -> Any:
        """xdist knows of no test to blame for a death after a worker's last, as when a plugin put one off."""
        try:
            return (yield)
        finally:
            for death in self.unclaimed.values():
                if death.test:
                    text, phase = self._with_epilogue(death.test, death), self._phase(death.test)
                    report = pytest.TestReport(death.test, _location(death.test), {}, "failed", text, phase)
                    self.config.hook.pytest_runtest_logreport(report=report)
                else:
                    self.recorder.add_stray(failure_outside_tests(death.cause, death.stderr))

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_sessionfinish(self) -> Generator[None, None, None]:
        """xdist ends the workers in this hook, and never looks at how they exit."""
        if internals.has_workers(self.config):
            internals.wait_for_exits(self.config, 2 * limits.outside_tests(self.case_timeout))
        yield
        if self.recorder.signal or self.config.option.cutecheck_sanitize:  # whose status is its own
            return
        for process in filter(None, map(internals.local_process, self.finished)):
            if (status := process.poll()) and status != -signal.SIGINT:  # by which execnet hurries it
                self.recorder.add_stray(
                    failure_outside_tests(limits.describe_death(status, self.case_timeout))
                )

    def _keep_from_repeating(self, death: Death) -> None:
        """Before 3.9, xdist breaks down or stalls when it replaces a worker in these modes."""
        import xdist

        if death.test and Version(xdist.__version__) >= Version("3.9"):
            crash_mark(self.config, death.test).touch()
        else:
            internals.stop_workers(
                self.config, f"--dist {self.config.option.dist} can't go on after this crash: use --dist load"
            )

    def _phase(self, test: str) -> Literal["call", "teardown"]:
        """A second report of its call would count the test twice."""
        return "teardown" if test in self.recorder.reported else "call"

    def _with_epilogue(self, test: str, death: Death) -> str:
        return f"{death.report}\n\n{epilogue(self.recorder.repros.get(test, ''))}".rstrip()

    def _inquire(self, node: Any) -> Death:
        process = internals.local_process(node)
        if not process:
            return Death("", "the worker died on another machine, which has its stderr")
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(PATIENCE_SECONDS)
        path, deadline = last_words_file(self.config, node.gateway.id), time.monotonic() + PATIENCE_SECONDS
        while internals.has_started(node) and not path.exists() and time.monotonic() < deadline:
            time.sleep(0.01)
        words = json.loads(path.read_text()) if path.exists() else {}
        stderr = PLUMBING_FRAME.sub("", words.get("stderr", "")).partition("\nExtension modules:")[0].strip()
        fault = fault_file(self.config, node.gateway.id)
        finding = attach.claim_for_dead_worker(scratch(self.config), process.pid)
        if finding and not fault.exists():
            cause, stderr = finding.partition("\n")[0], f"{finding}\n{stderr}"
        elif seconds := words.get("timed_out_after"):
            cause = f"timed out: it was still running after {seconds:g} s, and was ended with SIGKILL"
        elif fault.exists():
            cause = fault.read_text("utf-8").partition("\n")[0]
        else:
            cause = limits.describe_death(process.returncode or 0, self.case_timeout)
        return Death(words.get("test", ""), cause, stderr)


def _location(test: str) -> tuple[str, None, str]:
    file, _, name = test.partition("::")
    return file, None, name
