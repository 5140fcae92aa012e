"""Whether a script, or a selection of tests, is good or bad on one release."""

from dataclasses import dataclass, field
from pathlib import Path

from cutecheck.base.errors import EXIT_CLEAN, UnableError
from cutecheck.releases.bisect import Trial, Verdict
from cutecheck.releases.job import Job, tally
from cutecheck.releases.names import Indexed, file_name
from cutecheck.releases.script import Script
from cutecheck.releases.script_report import announcement
from cutecheck.releases.symptoms import Seen, Symptom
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
        verdict, why = self._of(release, results)
        return Trial(verdict, "; ".join([why, *(f"warning: {warning}" for warning in results.warnings)]))

    def _of(self, release: Indexed, results: Results) -> tuple[Verdict, str]:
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


@dataclass(kw_only=True)
class ScriptJudge(JobJudge):
    """A release is bad if the script fails there as it does on the bad end."""

    job: Script
    good: Indexed
    bad: Indexed
    symptom: Symptom | None = None

    def _of(self, release: Indexed, results: Results) -> tuple[Verdict, str]:
        seen = self.job.seen_in(results)
        if not seen:
            return Verdict.UNKNOWN, tally(results)
        if release == self.bad:
            self._take_symptom(seen, results)
        trial = self.job.settle(results, self.symptom or (None if seen.lacks else seen.symptom))
        if release == self.bad and seen.is_clean:
            return trial.verdict, f"{trial.why}; {self.job.advice}"
        return trial.verdict, trial.why

    def _take_symptom(self, seen: Seen, results: Results) -> None:
        """A name that a later release has dropped is a symptom. One that an old release never had is not."""
        if not seen.symptom or seen.lacks == "GPU":
            return
        if seen.lacks and self.bad.version < self.good.version:
            raise UnableError(f"it only lacks a name, which --bad-if can make the symptom: {seen.reason}")
        self.job.check_steady(results)
        self.symptom = seen.symptom
        print(*announcement(seen, self.bad, results.environment.dsl), sep="\n", flush=True)
