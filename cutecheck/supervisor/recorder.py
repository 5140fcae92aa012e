"""In the controller: gather the reports into Results, and say what they come to."""

import time
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pytest

from cutecheck import sanitizer
from cutecheck.environment import describe_in_a_child
from cutecheck.errors import UnableError
from cutecheck.files import writable_folder
from cutecheck.gpu import machine
from cutecheck.report import write_outputs
from cutecheck.report.summary import summary_lines
from cutecheck.results import Environment, KernelResult, KnownBug, Results, TestResult, from_json
from cutecheck.supervisor.facts import COMPILED, facts_of, rerun_command, selection_of
from cutecheck.supervisor.outcomes import absorb, load_error, skip_reason
from cutecheck.supervisor.settings import scratch

COMPILED_NOTHING = (
    "this run compiled nothing in its test processes. If the project keeps a cache of compiled kernels, "
    "another build of the DSL may have filled it: move it, with --env under matrix, bisect and nightly"
)


class Recorder:
    def __init__(self, config: pytest.Config) -> None:
        self.config, self.clock = config, time.monotonic()
        started = datetime.now(UTC).isoformat(timespec="seconds")
        self.results = Results(started, False, Environment(), selection_of(config), [], "the run was cut off")
        self.tests: dict[str, TestResult] = {}
        self.reported: set[str] = set()
        self.collected: dict[str, None] = {}
        self.epilogues: dict[str, str] = {}
        self.stopped_by = ""
        try:
            self.out = config.option.cutecheck_out and writable_folder(Path(config.option.cutecheck_out))
            if config.option.cutecheck_require_gpu and not self._has_own_gateways():
                machine().require()
        except UnableError as error:
            raise pytest.UsageError(str(error)) from None

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._expect([item.nodeid for item in session.items])

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: Sequence[str]) -> None:
        self._expect(ids)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed and (error := load_error(report.nodeid, report.longreprtext)) not in self.results.errors:
            self.results.errors.append(error)
        elif report.skipped:
            self.tests[report.nodeid] = TestResult(report.nodeid, "other", "not_run", skip_reason(report))
            self.reported.add(report.nodeid)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        known = dict(facts_of(report))
        self.epilogues[report.nodeid] = known.pop("epilogue", self.epilogues.get(report.nodeid, ""))
        self.results.kernels |= from_json(dict[str, KernelResult], known.pop("kernels", {}))
        self.results.known_bugs |= from_json(dict[str, KnownBug], known.pop("known_bugs", {}))
        if "environment" in known:
            self._learn(from_json(Environment, known.pop("environment")))
        test = self.tests.setdefault(report.nodeid, TestResult(report.nodeid, "other", "passed"))
        absorb(test, report, known)
        if report.failed:
            test.rerun = rerun_command(self.config, test.id)
        if report.when == "call" or not report.passed:
            self.reported.add(report.nodeid)

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        self._conclude(session, exitstatus)
        if exitstatus == pytest.ExitCode.OK:
            session.exitstatus = self.results.exit_code
        # A mistyped selection must not cost the user the results that the folder holds.
        if self.out and (self.collected or self.tests or self.results.errors or self.stopped_by):
            write_outputs(self.results, self.out)

    @pytest.hookimpl(trylast=True)
    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        terminalreporter.write_sep("=", "cutecheck")
        for line in summary_lines(self.results):
            terminalreporter.write_line(line)

    def _has_own_gateways(self) -> bool:
        return bool(self.config.getoption("tx", None)) and not self.config.getoption("numprocesses", None)

    def _expect(self, ids: Sequence[str]) -> None:
        if ids and not self.collected and self.out:
            write_outputs(self.results, self.out)  # so that an earlier run's can't pass for ours, if we die
        self.collected |= dict.fromkeys(ids)

    def _learn(self, found: Environment) -> None:
        known = self.results.environment
        if not known.dsl:
            self.results.environment = found
        elif (found.dsl, found.cuda) != (known.dsl, known.cuda):
            self.results.warnings.append(f"a worker imported DSL {found.dsl} (CUDA {found.cuda}) instead")
        if found.gpus and found.gpus[0] not in self.results.environment.gpus:
            known.gpus, known.no_gpu, known.driver = [*known.gpus, found.gpus[0]], "", known.driver or found.driver

    def _conclude(self, session: pytest.Session, exitstatus: int) -> None:
        results = self.results
        results.tests = [self.tests[name] for name in sorted(self.reported)]
        results.tests += sanitizer.unclaimed_findings(scratch(self.config))
        results.missing = [name for name in self.collected if name not in self.reported]
        results.seconds = round(time.monotonic() - self.clock, 1)
        results.incomplete_reason = self._why_incomplete(session, exitstatus)
        results.complete = not results.incomplete_reason
        if not results.environment.dsl and self.out:
            results.environment = describe_in_a_child()
        ran = len(results.tests) > results.count()["not_run"]
        if results.selection.project and ran and not (scratch(self.config) / COMPILED).exists():
            results.warnings.append(COMPILED_NOTHING)

    def _why_incomplete(self, session: pytest.Session, exitstatus: int) -> str:
        results = self.results
        if self.stopped_by and not results.errors:
            return self.stopped_by
        if exitstatus == pytest.ExitCode.INTERNAL_ERROR:
            return "pytest met an internal error"
        if results.missing and not results.errors:
            return str(session.shouldstop or session.shouldfail or "some tests were collected, and never reported")
        if self.config.option.cutecheck_require_gpu and any("found no GPU" in x.reason for x in results.tests):
            return "--require-gpu, but a worker had no GPU"
        return ""
