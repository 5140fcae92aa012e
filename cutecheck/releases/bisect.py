"""Finding the release at which a test's answer changes."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

from cutecheck.base.errors import UnableError
from cutecheck.releases import index
from cutecheck.releases.names import Indexed


class Verdict(StrEnum):
    GOOD = "good"
    BAD = "bad"
    UNKNOWN = "can't tell"


@dataclass(frozen=True)
class Trial:
    verdict: Verdict
    why: str


Judge = Callable[[Indexed], Trial]


def find_boundary(good: Indexed, bad: Indexed, judge: Judge, prereleases: bool) -> str:
    """The line that names the release."""
    if good.cuda != bad.cuda:
        raise UnableError(f"--good {good} and --bad {bad} are different CUDA builds: give both the same +cu")
    if good == bad:
        raise UnableError(f"--good and --bad are both {good}")
    for end, expected in ((good, Verdict.GOOD), (bad, Verdict.BAD)):
        if (trial := judge(end)).verdict != expected:
            raise UnableError(f"--{expected} {end} is not {expected}: {trial.why}")
    older, newer = sorted((good, bad), key=lambda end: end.version)
    between = index.releases_between(older.version, newer.version, prereleases)
    change = Verdict.BAD if newer == bad else Verdict.GOOD
    suspects = narrow([*(Indexed(version, good.cuda) for version in between), newer], change, judge)
    if len(suspects) > 1:
        names = ", ".join(map(str, suspects))
        raise UnableError(f"releases that can't tell leave a range: the first {change} one is among {names}")
    return f"first {change} release: {suspects[0]}"


def aloud(judge: Judge) -> Judge:
    """Prints each trial. A release that can't be tried is stepped around, like one that can't tell."""

    def announce(release: Indexed) -> Trial:
        try:
            trial = judge(release)
        except UnableError as error:
            trial = Trial(Verdict.UNKNOWN, str(error))
        print(f"{release}: {trial.verdict} ({trial.why})", flush=True)
        return trial

    return announce


def narrow(suspects: list[Indexed], change: Verdict, judge: Judge) -> list[Indexed]:
    """Those that may be the first with the verdict `change`, which the last of them is known to have."""
    unknown: set[Indexed] = set()
    while untried := [place for place, release in enumerate(suspects[:-1]) if release not in unknown]:
        middle = untried[len(untried) // 2]
        verdict = judge(suspects[middle]).verdict
        if verdict == Verdict.UNKNOWN:
            unknown.add(suspects[middle])
        else:
            suspects = suspects[: middle + 1] if verdict == change else suspects[middle + 1 :]
    return suspects
