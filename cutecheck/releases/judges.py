"""Whether a script, or a selection of tests, is good or bad on one release."""

from dataclasses import dataclass, field
from pathlib import Path

from cutecheck.base.errors import EXIT_CLEAN
from cutecheck.releases.bisect import Trial, Verdict
from cutecheck.releases.job import Job, tally
from cutecheck.releases.names import Indexed, file_name
from cutecheck.releases.script import Script
from cutecheck.results.record import Results
from cutecheck.results.verdict import judge
from cutecheck.results.words import one_line


@dataclass
class JobJudge:
    job: Job
    logs: Path  # gets a folder for each release
    failed_elsewhere: set[str] = field(default_factory=set)

    def __call__(self, release: Indexed) -> Trial:
        results = self.job.run(release, self.logs / file_name(release))
        verdict, why = self._of_script(results) if isinstance(self.job, Script) else self._of_tests(results)
        return Trial(verdict, "; ".join([why, *(f"warning: {warning}" for warning in results.warnings)]))

    def _of_script(self, results: Results) -> tuple[Verdict, str]:
        if not results.tests:  # the DSL itself can't be imported
            return Verdict.UNKNOWN, tally(results)
        return self._of_tests(results)[0], results.tests[0].reason

    def _of_tests(self, results: Results) -> tuple[Verdict, str]:
        counts, failures = tally(results), [test for test in results.tests if test.outcome == "failed"]
        self.failed_elsewhere.update(test.id for test in failures)
        if failures:
            return Verdict.BAD, f"{counts}; {one_line(f'{failures[0].id}: {failures[0].reason}', 700)}"
        if results.errors:
            return Verdict.BAD, counts
        if judge(results).exit_code != EXIT_CLEAN:
            return Verdict.UNKNOWN, counts
        if untested := self.failed_elsewhere - {
            test.id for test in results.tests if test.outcome == "passed"
        }:
            return Verdict.UNKNOWN, f"{counts}; {min(untested)} fails on a bad release, and did not pass here"
        return Verdict.GOOD, counts
