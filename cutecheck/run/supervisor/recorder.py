"""In the controller: gather the reports into Results, and say what they come to."""

import os
import time
from collections.abc import Generator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from cutecheck.base.errors import UnableError
from cutecheck.host.gpu import TARGET_VARIABLE, machine
from cutecheck.results.decoding import from_json
from cutecheck.results.record import (
    Environment,
    KernelResult,
    KnownBug,
    LoadError,
    Results,
    TestResult,
)
from cutecheck.results.report.summary import summary_lines
from cutecheck.results.verdict import Asked, judge
from cutecheck.run import listener
from cutecheck.run.environment import describe_in_a_child, describe_machine, with_dsl, with_machine
from cutecheck.run.internals import has_workers
from cutecheck.run.listener.gather import gather, is_accounted_for
from cutecheck.run.sanitizer import attach
from cutecheck.run.supervisor.commands import rerun_command, rerun_options, unseen_filters
from cutecheck.run.supervisor.facts import facts_of, is_guest, selection_of
from cutecheck.run.supervisor.folder import Folder
from cutecheck.run.supervisor.outcomes import absorb, load_error, settles_test, skip_reason
from cutecheck.run.supervisor.settings import has_xdist, scratch
from cutecheck.run.supervisor.suggestions import suggest_known_bugs

COMPILED_NOTHING = (
    "the test processes compiled nothing. If the tests are meant to, a cache of the project's may have "
    "answered for the DSL: move it, with --env under matrix, bisect and nightly"
)
NO_XDIST = "pytest-xdist is switched off, so one fault can end the whole run"
NO_MATCH = "no test matches the selection"


class Recorder:
    def __init__(self, config: pytest.Config) -> None:
        self.config, self.clock = config, time.monotonic()
        self.results = Results.blank(selection_of(config), config.option.cutecheck_run_id or Asked().run_id)
        self.results.environment.target = os.environ.get(TARGET_VARIABLE, "")
        self.tests: dict[str, TestResult] = {}
        self.reported: set[str] = set()
        self.collected: dict[str, None] = {}
        self.repros: dict[str, str] = {}
        self.stopped_by = ""  # why pytest stopped early
        self.signal = ""  # or the signal that stopped it
        self.doubt = ""  # why the run is not what was asked for, even if every test reports
        self.folder = Folder(config)
        self.concluded = False
        if config.option.cutecheck_selection and not has_xdist(config):
            self.warn(NO_XDIST)
        self.results.warnings += unseen_filters(config)
        try:
            if config.option.cutecheck_require_gpu and not self._has_own_gateways():
                machine().require()
        except UnableError as error:
            raise pytest.UsageError(str(error)) from None

    @property
    def objection(self) -> int:
        """The exit status where pytest's would be 0. To it, a run that only skips tests is a success."""
        is_sound = self.results.complete and not self.results.errors and not self.results.count()["failed"]
        return 0 if is_sound else judge(self.results).exit_code

    def add_stray(self, failure: TestResult) -> None:
        """One that belongs to no test."""
        self.tests.setdefault(failure.id, failure)
        self.reported.add(failure.id)

    def warn(self, warning: str) -> None:
        if warning not in self.results.warnings:
            self.results.warnings.append(warning)

    def add_error(self, error: LoadError) -> None:
        """Every worker meets the same one."""
        if all(known.where != error.where for known in self.results.errors):
            self.results.errors.append(error)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self) -> None:
        if self.folder.path and has_workers(self.config):
            from cutecheck.results.report.page import render_run

            render_run(self.results)  # its templates compile while the workers start

    def pytest_internalerror(self, excrepr: object) -> None:
        """Before any test, it is a hook of the project's that broke, as an import in one does."""
        if self.tests:
            self.doubt = f"pytest broke down: {load_error('', str(excrepr)).reason}"
            self.stopped_by = self.stopped_by or self.doubt
        else:
            self.add_error(load_error("pytest's hooks", str(excrepr), [self.config.rootpath]))

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self.stopped_by = str(excinfo.value) or "interrupted"

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._expect([item.nodeid for item in session.items])

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: Sequence[str]) -> None:
        self._expect(ids)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.add_error(load_error(report.nodeid, report.longreprtext, [self.config.rootpath]))
        elif report.skipped:
            self.tests[report.nodeid] = TestResult(report.nodeid, "other", "not_run", skip_reason(report))
            self.reported.add(report.nodeid)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        known = dict(facts_of(report))
        self.repros[report.nodeid] = known.pop("repro", self.repros.get(report.nodeid, ""))
        self.results.kernels |= from_json(dict[str, KernelResult], known.pop("kernels", {}))
        self.results.known_bugs |= from_json(dict[str, KnownBug], known.pop("known_bugs", {}))
        if lacking := known.pop("lacking", ""):
            self.doubt = f"--require-gpu, but a worker could not run a test that {lacking}"
        is_news = "machine" in known or "dsl" in known
        if "machine" in known:
            found = from_json(Environment, known.pop("machine"))
            self.results.environment = with_machine(self.results.environment, found)
        if "dsl" in known:
            self._learn_dsl(from_json(Environment, known.pop("dsl")))
        test = self.tests.setdefault(report.nodeid, TestResult(report.nodeid, "other", "passed"))
        absorb(test, report, known)
        if report.failed:
            test.rerun = rerun_command(self.config, self._rerun_options, test.id)
            test.repro = self.repros[test.id]
        if settles_test(report):
            self.reported.add(report.nodeid)
            if self.folder.journal:
                self.folder.journal.add(test)
        if self.folder.journal and (is_news or self.folder.journal.is_time_to_save):
            self.folder.journal.save(self._so_far())

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None, None, None]:
        yield
        self._conclude(str(session.shouldstop or session.shouldfail or ""), int(session.exitstatus))

    def pytest_unconfigure(self) -> None:
        if not self.concluded and (self.results.errors or self.stopped_by) and not self.folder.journal:
            self._conclude("", 0)  # no session ever started

    @pytest.hookimpl(trylast=True)
    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        terminalreporter.write_sep("=", "cutecheck")
        for line in summary_lines(self.results):
            terminalreporter.write_line(line)

    @cached_property
    def _rerun_options(self) -> list[str]:
        return rerun_options(self.config)

    def _has_own_gateways(self) -> bool:
        return bool(self.config.getoption("tx", None)) and not self.config.getoption("numprocesses", None)

    def _expect(self, ids: Sequence[str]) -> None:
        self.collected |= dict.fromkeys(ids)
        if ids:
            self.folder.begin(self._so_far())

    def _so_far(self) -> Results:
        results = self.results
        results.tests = [self.tests[name] for name in sorted(self.reported)]
        results.missing = [name for name in self.collected if name not in self.reported]
        results.seconds = round(time.monotonic() - self.clock, 1)
        return results

    def _learn_dsl(self, found: Environment) -> None:
        known = self.results.environment
        if not known.dsl:
            self.results.environment = with_dsl(known, found)
        elif (found.dsl, found.cuda) != (known.dsl, known.cuda):
            self.doubt = f"a worker imported DSL {found.dsl} (CUDA {found.cuda}) instead"

    def _conclude(self, stop: str, status: int) -> None:
        for finding in attach.unclaimed_findings(scratch(self.config)):
            self.add_stray(finding)
        results, self.concluded = self._so_far(), True
        results.incomplete_reason = self._why_incomplete(self.stopped_by or stop)
        results.complete = not results.incomplete_reason
        results.stopped = not results.complete and bool(self.signal or self.stopped_by or stop)
        self.results = results = Asked().hold_against(results, status)  # a plugin may fail the run
        # A mistyped selection must not cost the user the results that the folder holds.
        worth_keeping = self.collected or results.errors or not results.complete
        if worth_keeping and self.folder.path and not results.environment.dsl and not self.signal:
            self._learn_dsl(describe_in_a_child())
        if worth_keeping and is_guest(self.config):
            self._gather(Path(os.environ.get(listener.VARIABLE) or scratch(self.config)))
        if not results.environment.python:
            results.environment = with_machine(results.environment, describe_machine())
        if results.selection.project:
            suggest_known_bugs(results, self.config.option.cutecheck_known)
        if worth_keeping:
            self.folder.finish(results)

    def _gather(self, heard: Path) -> None:
        gather(self.results, heard, self.folder.path)
        may_compile = any(test.outcome == "passed" and test.depth != "layout" for test in self.results.tests)
        if may_compile and not is_accounted_for(heard):
            self.warn(COMPILED_NOTHING)

    def _why_incomplete(self, stop: str) -> str:
        results = self.results
        if self.signal:
            return f"interrupted by {self.signal}"
        if results.missing:
            return stop or "some tests were collected, and never reported"
        if not self.collected and not results.errors:
            return stop or (NO_MATCH if self.tests else "")  # a file that skips itself is no match
        # Stopped with nothing wrong, as by `pytest.exit` in the last teardown, which may hold a check.
        return self.doubt or ("" if results.errors or results.count()["failed"] else self.stopped_by)
