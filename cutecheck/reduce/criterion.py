"""Whether a smaller script still shows the bug of the original, and not another, or none."""

import time
from dataclasses import dataclass, field

from cutecheck.base.errors import UnableError
from cutecheck.reduce.tries import Runner
from cutecheck.releases.script import unsteady
from cutecheck.releases.symptoms import Kind, Seen, Symptom

FEWEST_REPEATS, MOST_REPEATS, SECONDS_TO_REPEAT = 2, 8, 3
SLOWEST_TRY = 5  # times the original's run. Beyond that an edit has made it hang
SHORTEST_LIMIT = 5.0  # seconds
SHARE_FOR_A_HANG = 1 / 6  # of the limit, which a try waits. The result is held to all of it
UNPROVEN = (
    "it fails alike with a DSL that does nothing, so the result may not be about the DSL. "
    "Name a release that is right with --good, or have it print the wrong values on the line that fails"
)
ANY_HANG = "any hang counts as this one. Name a release that is right with --good"


@dataclass
class Criterion:
    runner: Runner
    good: Runner | None  # the control. Without one, it is a DSL that does nothing
    first: Seen
    symptom: Symptom
    seconds: float  # for a try
    steady: list[int]  # the places of the particulars that are the same in every run of the original
    control: list[int] | None = None  # those that the control must not show all of; None if it is no use
    seconds_when_good: float = 0
    warnings: list[str] = field(default_factory=list)

    def shows(self, source: str, fresh: bool = False) -> bool:
        seconds = self.runner.script.seconds if fresh else self.seconds
        if not self.is_same(self.runner.run(source, seconds, fresh=fresh), self.steady):
            return False
        if self.good:
            return self.good.run(source, seconds if fresh else self.seconds_when_good, fresh=fresh).is_clean
        if self.control is None:
            return True
        return not self.is_same(self.runner.run(source, self.seconds, without_dsl=True), self.control)

    def is_same(self, seen: Seen, places: list[int]) -> bool:
        other = seen.symptom
        if not other or not other.is_like(self.symptom):
            return False
        return all(other.particulars[place] == self.symptom.particulars[place] for place in places)


def criterion_for(runner: Runner, good: Runner | None) -> Criterion:
    """Run the original until it is known what stays the same about its failure."""
    script, source = runner.script, runner.original
    first = runner.run(source, script.seconds, fresh=True)
    symptom = _symptom_of(first, runner, has_control=bool(good))
    criterion = Criterion(runner, good, first, symptom, script.seconds, list(range(len(symptom.particulars))))
    if first.has_hung:
        criterion.seconds = min(script.seconds, max(SHORTEST_LIMIT, SHARE_FOR_A_HANG * script.seconds))
    _repeat(source, criterion)
    if good:
        start = time.monotonic()
        if not (seen := good.run(good.original, script.seconds, fresh=True)).is_clean:
            raise UnableError(f"--good {good.build} is not good: {seen.reason}")
        criterion.seconds_when_good = _limit_after(start, script.seconds)
        return criterion
    idle = runner.run(source, criterion.seconds, without_dsl=True)
    criterion.control = next((x for x in ([], criterion.steady) if not criterion.is_same(idle, x)), None)
    criterion.warnings = [UNPROVEN] if criterion.control is None else [ANY_HANG] if first.has_hung else []
    return criterion


def _symptom_of(first: Seen, runner: Runner, has_control: bool) -> Symptom:
    script, symptom = runner.script, first.symptom
    where = f"{script.path} on {runner.build}"
    if first.is_clean:
        raise UnableError(f"{script.path} does not fail on {runner.build}: {script.advice}")
    if not symptom or symptom.lacks == "GPU":
        raise UnableError(f"{where} can't tell ({first.against(None).why})")
    if symptom.lacks and not has_control:
        raise UnableError(f"{where} only lacks a name, which --bad-if can make the symptom: {first.reason}")
    if symptom.words.startswith("FileNotFoundError"):
        raise UnableError(f"{where} runs in a folder of its own, so it needs a full path: {symptom.text}")
    if symptom.kind == Kind.HANG and script.seconds < 2 * runner.seconds_to_import:
        took = f"importing the DSL takes {runner.seconds_to_import:.1f} s"
        raise UnableError(f"--timeout {script.seconds:g} is too short to tell a hang, since {took}")
    return symptom


def _repeat(source: str, criterion: Criterion) -> None:
    runner, first, start = criterion.runner, criterion.first, time.monotonic()
    for done in range(1 if first.has_hung else MOST_REPEATS):
        if done >= FEWEST_REPEATS and time.monotonic() - start > SECONDS_TO_REPEAT:
            return
        began = time.monotonic()
        again = runner.run(source, criterion.seconds if first.has_hung else runner.script.seconds)
        criterion.seconds = _limit_after(began, criterion.seconds)
        if not done and criterion.symptom.kind == Kind.SIGNAL and not again.symptom:
            runner.hurries = False  # it may crash as Python ends
            again = runner.run(source, runner.script.seconds)
        if not criterion.is_same(again, []):
            raise unsteady(runner.script.path, runner.build, first, again)
        criterion.steady = [place for place in criterion.steady if criterion.is_same(again, [place])]


def _limit_after(began: float, longest: float) -> float:
    return min(longest, max(SHORTEST_LIMIT, SLOWEST_TRY * (time.monotonic() - began)))
