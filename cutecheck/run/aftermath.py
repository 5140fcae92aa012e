"""What only pytest's parent can put on record: that it never started, was cut off, or died as it exited."""

import os
import re
import signal
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pytest import ExitCode

from cutecheck.base.errors import UnableError
from cutecheck.host.isolate import describe_status
from cutecheck.results.reasons import reason_in_output
from cutecheck.results.record import LoadError, Results
from cutecheck.results.report.summary import summary_lines
from cutecheck.results.verdict import Asked, verdict
from cutecheck.run import limits
from cutecheck.run.environment import describe_in_a_child
from cutecheck.run.outputs import was_cut_off, write_final
from cutecheck.run.supervisor.outcomes import failure_outside_tests, load_error, project_line
from cutecheck.run.supervisor.recorder import NO_MATCH

# Any other signal comes from outside the process.
CRASHES = (signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS, signal.SIGILL, signal.SIGFPE, signal.SIGTRAP)


@dataclass(frozen=True)
class Aftermath:
    out: Path
    status: int  # pytest's
    stderr: str
    stopped_by: str  # the signal that we passed on, if any
    case_timeout: float

    def results(self, asked: Asked, blank: Results, paths: Sequence[Path]) -> Results:
        """`blank` is filled in if the run left no record of its own."""
        found = asked.record_in(self.out)
        return self._of_record(found, asked) if found else self._of_no_record(blank, paths)

    def _of_record(self, found: Results, asked: Asked) -> Results:
        if was_cut_off(self.out):
            results = replace(found, complete=False, stopped=True, incomplete_reason=self._how_it_ended)
            write_final(results, self.out)
            print("", *summary_lines(results), sep="\n")
        else:
            results = asked.hold_against(self._with_crash_at_exit(found), self.status)
            if results != found:
                write_final(results, self.out)
                print(f"After pytest's exit, the verdict is another. {verdict(results)}")
        if results.tests or not results.errors:
            print(self.stderr, end="", file=sys.stderr)
        return results

    def _of_no_record(self, blank: Results, paths: Sequence[Path]) -> Results:
        if self.stopped_by or self.status == ExitCode.OK:
            results = replace(blank, incomplete_reason=f"{self._how_it_ended} before any test")
        elif self.status == ExitCode.NO_TESTS_COLLECTED:
            sampled = not blank.selection.project and not blank.selection.full
            raise UnableError(NO_MATCH + (" (--full has more variants)" if sampled else ""))
        else:
            errors = [self._failure_to_start([Path.cwd(), *paths])]
            results = replace(blank, complete=True, stopped=False, incomplete_reason="", errors=errors)
            results.environment = describe_in_a_child()
        write_final(results, self.out)
        return results

    @property
    def _how_it_ended(self) -> str:
        if self.stopped_by:
            return f"interrupted by {self.stopped_by}"
        return (
            "pytest timed out"
            if self.status == -signal.SIGALRM
            else f"pytest ended with {describe_status(self.status)}"
        )

    def _with_crash_at_exit(self, found: Results) -> Results:
        if -self.status not in CRASHES:
            return found
        failure = failure_outside_tests(limits.describe_death(self.status, self.case_timeout), self.stderr)
        return replace(found, tests=[*(test for test in found.tests if test.id != failure.id), failure])

    def _failure_to_start(self, roots: Sequence[Path]) -> LoadError:
        """An import that fails is a result. A mistyped argument is not, and leaves the folder as it was."""
        stderr = self.stderr
        if self.status < 0:
            cause = limits.describe_death(self.status, self.case_timeout)
            return LoadError("conftest", cause, stderr, project_line(stderr, roots))
        conftest = re.search(r"ImportError while loading conftest '(.*)'", stderr)
        if (
            conftest
            or "Traceback (most recent call last)" in stderr
            or "Error while loading plugin" in stderr
        ):
            return load_error(os.path.relpath(conftest[1]) if conftest else "pytest's plugins", stderr, roots)
        complaints = re.findall(r"^(?:ERROR: (?!usage)|Exit: |[\w. -]+: error: )(.*)", stderr, re.MULTILINE)
        if complaints or self.status == ExitCode.USAGE_ERROR:
            raise UnableError(complaints[0] if complaints else self._how_it_ended)
        cause = limits.describe_death(self.status, self.case_timeout)  # as LLVM ends it, with a last line
        return LoadError("conftest", ": ".join(filter(None, (cause, reason_in_output(stderr)))), stderr)
