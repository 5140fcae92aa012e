"""Bisecting by a kernel's resources, where the tests pass on both ends."""

from dataclasses import dataclass, field
from pathlib import Path

from cutecheck.releases.bisect import Judge, Trial, Verdict
from cutecheck.releases.names import Indexed, file_name
from cutecheck.results.compare.changes import Change, Kind
from cutecheck.results.compare.kernels import changes_of
from cutecheck.results.compare.pairing import pair_kernels
from cutecheck.results.record import load


@dataclass
class KernelJudge:
    """If the bad end passes, the kernels that are worse there than on the good end decide every release."""

    usual: Judge
    logs: Path  # where that judge leaves each release's results
    good: Indexed
    bad: Indexed
    watched: list[str] = field(default_factory=list)  # by their names on the good end

    def __call__(self, release: Indexed) -> Trial:
        trial = self.usual(release)
        if release == self.bad and trial.verdict == Verdict.GOOD:
            changes = self._changes(release)
            self.watched = [name for name in changes if any(one.is_regression for one in changes[name])]
        if not self.watched:
            return trial
        changes = self._changes(release)
        found = [change for name in self.watched for change in changes.get(name, [])]
        if worse := max((one for one in found if one.is_regression), key=lambda one: one.size, default=None):
            return Trial(Verdict.BAD, f"{worse.subject}: {worse.cause}: {worse.detail}")
        for name in self.watched:
            if name not in changes or any(change.kind is Kind.UNSEEN for change in changes[name]):
                return Trial(Verdict.UNKNOWN, f"{name} was not seen; {trial.why}")
        return Trial(Verdict.GOOD, f"no worse than on {self.good}: {', '.join(self.watched[:3])}")

    def _changes(self, release: Indexed) -> dict[str, list[Change]]:
        good, tried = (load(self.logs / file_name(one)) for one in (self.good, release))
        return {
            old: list(changes_of(old, good.kernels[old], tried.kernels[new], bool(tried.selection.project)))
            for new, old in pair_kernels(good, tried).items()
        }
