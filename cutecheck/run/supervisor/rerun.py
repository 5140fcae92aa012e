"""In the controller: run each test that failed on a GPU again, alone, in a fresh process."""

import contextlib
import os
import sys
import tempfile
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from cutecheck.base.errors import UnableError
from cutecheck.host.gpu import machine
from cutecheck.host.isolate import run_isolated
from cutecheck.results import record
from cutecheck.results.record import TestResult
from cutecheck.results.words import counted
from cutecheck.run.internals import has_workers
from cutecheck.run.limits import DEFAULT_TIMEOUT
from cutecheck.run.supervisor.facts import is_guest
from cutecheck.run.supervisor.interruption import kill_children
from cutecheck.run.supervisor.recorder import Recorder

MOST_RERUNS = 100  # a release that fails a thousand tests must not take an hour to say so
VERDICTS = {
    True: "Run again alone, in a fresh process: it failed again.",
    False: "Run again alone, in a fresh process: it did not repeat. Suspect a race, or another test.",
    None: "It was not run again alone.",
}


class Reruns:
    def __init__(self, config: pytest.Config, recorder: Recorder) -> None:
        self.config, self.recorder = config, recorder
        self.environment = dict(os.environ)
        self.reports: dict[str, pytest.TestReport] = {}
        self.devices: dict[str, str] = {}

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed:
            self.reports.setdefault(report.nodeid, report)
            node = getattr(report, "node", None)
            self.devices[report.nodeid] = (
                node.gateway.spec.env.get("CUDA_VISIBLE_DEVICES", "") if node else ""
            )

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtestloop(self) -> Generator[None, object, object]:
        try:
            return (yield)
        finally:  # also after -x, and after a poisoned context
            on_gpu = [test for name in self.reports if self._was_on_gpu(test := self.recorder.tests[name])]
            if on_gpu and not self.config.option.cutecheck_alone and not self.recorder.signal:
                self._rerun_all(on_gpu)

    def _was_on_gpu(self, test: TestResult) -> bool:
        if test.depth != "other":
            return test.depth == "run" and bool(test.gpu)
        # A worker that died can't say whether it had used its card.
        return bool(test.gpu or (is_guest(self.config) and machine().card))

    def _rerun_all(self, tests: list[TestResult]) -> None:
        width = len(self.config.option.tx) if has_workers(self.config) else 1
        pool = ThreadPoolExecutor(1 if is_guest(self.config) else width)
        if terminal := self.config.pluginmanager.getplugin("terminalreporter"):
            terminal.write(
                f"\nRunning {counted(min(len(tests), MOST_RERUNS), 'failure')} again, alone.", flush=True
            )
        try:
            for test, repeated in zip(tests, pool.map(self._repeats, tests[:MOST_RERUNS]), strict=False):
                test.repeated = repeated
        except KeyboardInterrupt:
            pool.shutdown(wait=False, cancel_futures=True)
            kill_children()
            raise
        pool.shutdown()
        for test in tests:
            self.reports[test.id].sections.append(("cutecheck", VERDICTS[test.repeated]))

    def _repeats(self, test: TestResult) -> bool | None:
        config, device = self.config, self.devices[test.id]
        with tempfile.TemporaryDirectory(prefix="cutecheck-") as folder:
            own = [f"--cutecheck-alone={test.id}", f"--cutecheck-out={folder}", f"--basetemp={folder}/tmp"]
            own += [f"--junitxml={folder}/own.xml"] if config.getoption("xmlpath", None) else []
            own += (
                ["-o", f"cache_dir={folder}/cache"] if config.pluginmanager.hasplugin("cacheprovider") else []
            )
            own += ["-n1"] if config.getoption("numprocesses", None) else []
            own += ["--max-worker-restart=0"] if has_workers(config) else []
            command = [
                sys.executable,
                *["-P"] * sys.flags.safe_path,
                "-m",
                "pytest",
                *config.invocation_params.args,
            ]
            environment = self.environment | ({"CUDA_VISIBLE_DEVICES": device} if device else {})
            limit = config.option.cutecheck_case_timeout + DEFAULT_TIMEOUT
            run_isolated([*command, *own], limit, config.invocation_params.dir, environment)
            with contextlib.suppress(UnableError):
                outcomes = {again.id: again.outcome for again in record.load(Path(folder)).tests}
                return {"failed": True, "passed": False}.get(outcomes.get(test.id, ""))
        return None
