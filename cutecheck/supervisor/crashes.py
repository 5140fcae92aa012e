"""In the controller: turn a worker's death into the failure of the one test that met it."""

import contextlib
import json
import re
import subprocess
import time
from dataclasses import dataclass
from typing import Any

import pytest

from cutecheck.isolate import describe_status
from cutecheck.results import LoadError
from cutecheck.supervisor.recorder import Recorder
from cutecheck.supervisor.watch import CAUSE, GAVE_UP, last_words_file
from cutecheck.supervisor.workers import local_process

PATIENCE_SECONDS = 10
PLUMBING_FRAME = re.compile(r'^  File "(<string>|.*/(_pytest|pluggy|xdist|execnet)/.*)", line.*\n', re.MULTILINE)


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
        self.collected: set[str] = set()  # workers
        self.unclaimed: dict[str, Death] = {}  # by worker
        self.crashed: set[str] = set()  # tests
        if config.option.maxworkerrestart is None:
            config.option.maxworkerrestart = "1000000"

    def pytest_xdist_node_collection_finished(self, node: Any) -> None:
        self.collected.add(node.gateway.id)

    def pytest_testnodedown(self, node: Any, error: object) -> None:
        if not error or hasattr(node, "workeroutput"):
            return
        death = self._inquire(node)
        if node.gateway.id in self.collected:
            self.unclaimed[node.gateway.id] = death
        elif not self.config.pluginmanager.getplugin("dsession").shouldstop:
            self.recorder.results.errors.append(LoadError("collection", death.cause, death.report))
            self._stop(f"a worker died while it collected the tests: {death.cause}")

    def pytest_handlecrashitem(self, crashitem: str, report: Any, sched: Any) -> None:
        death = self.unclaimed.pop(report.node.gateway.id, None)
        if not death:
            return
        if death.test and death.test != crashitem:  # a plugin ran a test that it had put off
            report.nodeid = death.test
            sched.mark_test_pending(crashitem)
        if report.nodeid in self.crashed:
            self._stop(f"xdist queued {report.nodeid} again after it crashed: use --dist load")
        self.crashed.add(report.nodeid)
        report.when, report.longrepr = "call", self._with_epilogue(report.nodeid, death)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtestloop(self) -> Any:
        """xdist knows of no test to blame for a death after a worker's last, as when a plugin put one off."""
        try:
            return (yield)
        finally:
            for death in self.unclaimed.values():
                if death.test:
                    text, place = self._with_epilogue(death.test, death), (death.test.partition("::")[0], None, death.test)
                    report = pytest.TestReport(death.test, place, {}, "failed", text, "call")
                    self.config.hook.pytest_runtest_logreport(report=report)

    def _with_epilogue(self, test: str, death: Death) -> str:
        return f"{death.report}\n\n{self.recorder.epilogues.get(test, '')}".rstrip()

    def _stop(self, reason: str) -> None:
        self.config.pluginmanager.getplugin("dsession").shouldstop = reason

    def _inquire(self, node: Any) -> Death:
        process = local_process(node)
        if not process:
            return Death("", "the worker died on another machine, which has its stderr")
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(PATIENCE_SECONDS)
        path, deadline = last_words_file(self.config, node.gateway.id), time.monotonic() + PATIENCE_SECONDS
        while hasattr(node, "workerinfo") and not path.exists() and time.monotonic() < deadline:
            time.sleep(0.01)
        words = json.loads(path.read_text()) if path.exists() else {}
        stderr = PLUMBING_FRAME.sub("", words.get("stderr", "")).partition("\nExtension modules:")[0].strip()
        given = re.findall(f"^{CAUSE}(.*)", stderr, re.MULTILINE)
        if seconds := words.get("timed_out_after"):
            cause = f"timed out: it was still running after {seconds:g} s, and was ended with SIGKILL"
        elif given and (process.returncode == GAVE_UP or self.config.option.cutecheck_sanitize):
            cause = given[-1]
        else:
            cause = f"the process died with {describe_status(process.returncode or 0)}"
        return Death(words.get("test", ""), cause, stderr)
