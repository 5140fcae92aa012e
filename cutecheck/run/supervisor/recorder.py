"""In the controller: gather the reports into Results, and say what they come to."""

import time
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pytest

from cutecheck.base.errors import UnableError
from cutecheck.base.files import writable_folder
from cutecheck.host.gpu import machine
from cutecheck.results.record import (
    Environment,
    KernelResult,
    KnownBug,
    LoadError,
    Results,
    TestResult,
    from_json,
)
from cutecheck.results.report import write_outputs
from cutecheck.results.report.summary import summary_lines
from cutecheck.results.verdict import Asked, judge
from cutecheck.run.environment import describe_in_a_child, describe_machine, with_dsl
from cutecheck.run.internals import has_workers
from cutecheck.run.sanitizer import attach
from cutecheck.run.supervisor.facts import COMPILED, facts_of, rerun_command, selection_of
from cutecheck.run.supervisor.outcomes import absorb, load_error, skip_reason
from cutecheck.run.supervisor.settings import has_xdist, scratch

COMPILED_NOTHING = (
    "this run compiled nothing in its test processes. If the project keeps a cache of compiled kernels, "
    "another build of the DSL may have filled it: move it, with --env under matrix, bisect and nightly"
)
NO_XDIST = "pytest-xdist is switched off, so one fault can end the whole run"
NO_MATCH = "no test matches the selection"


class Recorder:
    def __init__(self, config: pytest.Config) -> None:
        self.config, self.clock = config, time.monotonic()
        started = datetime.now(UTC).isoformat(timespec="seconds")
        self.results = Results(started, False, Environment(), selection_of(config), [], "the run was cut off")
        self.results.run_id = config.option.cutecheck_run_id or Asked().run_id
        self.tests: dict[str, TestResult] = {}
        self.reported: set[str] = set()
        self.collected: dict[str, None] = {}
        self.epilogues: dict[str, str] = {}
        self.stopped_by = ""  # why pytest stopped early
        self.signal = ""  # or the signal that stopped it
        self.lacking = ""  # what a worker lacked, under --require-gpu
        self.concluded = False
        if config.option.cutecheck_selection and not has_xdist(config):
            self.warn(NO_XDIST)
        try:
            self.out = config.option.cutecheck_out and writable_folder(Path(config.option.cutecheck_out))
            if config.option.cutecheck_require_gpu and not self._has_own_gateways():
                machine().require()
        except UnableError as error:
            raise pytest.UsageError(str(error)) from None

    def warn(self, warning: str) -> None:
        if warning not in self.results.warnings:
            self.results.warnings.append(warning)

    def add_error(self, error: LoadError) -> None:
        """Every worker meets the same one."""
        if all(known.where != error.where for known in self.results.errors):
            self.results.errors.append(error)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self) -> None:
        if self.out and has_workers(self.config):
            from cutecheck.results.report.page import render_run

            render_run(self.results)  # its templates compile while the workers start

    def pytest_internalerror(self, excrepr: object) -> None:
        """Before any test, it is a hook of the project's that broke, as an import in one does."""
        if self.tests:
            self.stopped_by = self.stopped_by or f"pytest broke down: {load_error('', str(excrepr)).reason}"
        else:
            self.add_error(load_error("pytest's hooks", str(excrepr)))

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self.stopped_by = str(excinfo.value) or "interrupted"

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._expect([item.nodeid for item in session.items])

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: Sequence[str]) -> None:
        self._expect(ids)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.add_error(load_error(report.nodeid, report.longreprtext))
        elif report.skipped:
            self.tests[report.nodeid] = TestResult(report.nodeid, "other", "not_run", skip_reason(report))
            self.reported.add(report.nodeid)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        known = dict(facts_of(report))
        self.epilogues[report.nodeid] = known.pop("epilogue", self.epilogues.get(report.nodeid, ""))
        self.results.kernels |= from_json(dict[str, KernelResult], known.pop("kernels", {}))
        self.results.known_bugs |= from_json(dict[str, KnownBug], known.pop("known_bugs", {}))
        self.lacking = known.pop("lacking", self.lacking)
        if "machine" in known:
            self._learn_machine(from_json(Environment, known.pop("machine")))
        if "dsl" in known:
            self._learn_dsl(from_json(Environment, known.pop("dsl")))
        test = self.tests.setdefault(report.nodeid, TestResult(report.nodeid, "other", "passed"))
        absorb(test, report, known)
        if report.failed:
            test.rerun = rerun_command(self.config, test.id)
        if report.when == "call" or not report.passed:
            self.reported.add(report.nodeid)

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self._conclude(str(session.shouldstop or session.shouldfail or ""))
        # To pytest itself, a run in which every test was skipped is a success.
        if session.exitstatus == pytest.ExitCode.OK and (
            self.results.count()["failed"] or self.results.errors or not self.results.complete
        ):
            session.exitstatus = judge(self.results).exit_code

    def pytest_unconfigure(self) -> None:
        if not self.concluded and self.results.errors:  # no session ever started
            self._conclude("")

    @pytest.hookimpl(trylast=True)
    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        terminalreporter.write_sep("=", "cutecheck")
        for line in summary_lines(self.results):
            terminalreporter.write_line(line)

    def _has_own_gateways(self) -> bool:
        return bool(self.config.getoption("tx", None)) and not self.config.getoption("numprocesses", None)

    def _expect(self, ids: Sequence[str]) -> None:
        if ids and not self.collected and self.out:
            self._write()  # so that an earlier run's can't pass for ours, if we die
        self.collected |= dict.fromkeys(ids)

    def _write(self) -> None:
        try:
            write_outputs(self.results, self.out)
        except UnableError as error:
            self.out = None
            raise pytest.UsageError(str(error)) from None

    def _learn_dsl(self, found: Environment) -> None:
        known = self.results.environment
        if not known.dsl:
            self.results.environment = with_dsl(known, found)
        elif (found.dsl, found.cuda) != (known.dsl, known.cuda):
            self.warn(f"a worker imported DSL {found.dsl} (CUDA {found.cuda}) instead")

    def _learn_machine(self, found: Environment) -> None:
        known = self.results.environment
        if not known.python or (found.gpus and not known.gpus):
            self.results.environment = with_dsl(found, known)
        else:
            known.gpus += [card for card in found.gpus if card not in known.gpus]

    def _conclude(self, stop: str) -> None:
        results, self.concluded = self.results, True
        results.tests = [self.tests[name] for name in sorted(self.reported)]
        results.tests += attach.unclaimed_findings(scratch(self.config))
        results.missing = [name for name in self.collected if name not in self.reported]
        results.seconds = round(time.monotonic() - self.clock, 1)
        results.incomplete_reason = self._why_incomplete(self.stopped_by or stop)
        results.complete = not results.incomplete_reason
        ran = len(results.tests) > results.count()["not_run"]
        if results.selection.project and ran and not (scratch(self.config) / COMPILED).exists():
            self.warn(COMPILED_NOTHING)
        # A mistyped selection must not cost the user the results that the folder holds.
        worth_keeping = self.out and (self.collected or results.errors or not results.complete)
        if worth_keeping and not results.environment.dsl and not self.signal:
            self._learn_dsl(describe_in_a_child())
        if not results.environment.python:
            self._learn_machine(describe_machine())
        if worth_keeping:
            self._write()

    def _why_incomplete(self, stop: str) -> str:
        results = self.results
        if self.signal:
            return f"interrupted by {self.signal}"
        if results.missing:
            return stop or "some tests were collected, and never reported"
        if not self.collected and not results.errors:
            return stop or (NO_MATCH if self.tests else "")  # a file that skips itself is no match
        if self.lacking:
            return f"--require-gpu, but a worker could not run a test that {self.lacking}"
        return ""
