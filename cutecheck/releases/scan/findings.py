"""What a release's answers mean for a project's uses."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from cutecheck.releases.scan.answers import Answers
from cutecheck.releases.scan.guards import PATCH, TRY, VERSION_TEST
from cutecheck.releases.scan.lookup import Answer
from cutecheck.releases.scan.name import Name
from cutecheck.releases.scan.reading import Use
from cutecheck.releases.scan.scopes import Meaning
from cutecheck.releases.scan.sources import Sources

STATES = ("missing", "deprecated", "unchecked")


@dataclass(frozen=True, order=True)
class Place:
    file: Path
    line: int
    guard: str


@dataclass
class Finding:
    name: Name
    state: str
    detail: str
    places: set[Place] = field(default_factory=set)
    nearest: str = ""  # the nearest release that has a missing name

    @property
    def breaks(self) -> bool:
        return self.state == "missing" and not all(place.guard for place in self.places)


def findings(sources: Sources, answers: Answers) -> list[Finding]:
    """One for each name, cut short at its first part that is missing."""
    hits = [(use, name) for use in sources.uses for name in _hits(use, answers)]
    failing = defaultdict(set)
    for use, name in hits:
        if answers[name].state == "missing":
            failing[use.file].add(use.line)
    found: dict[tuple[str, str], Finding] = {}
    for use, name in hits:
        state, detail = answers[name]
        # A fallback is guarded for as long as it is not needed.
        is_spare = any(failing[use.file].isdisjoint(lines) for lines in use.falls_back_from)
        is_skipped = any(has(probed, answers) != runs_if for probed, runs_if in use.probes)
        is_patched = str(name) in sources.assigned - use.assigned_later
        guard = use.guard or VERSION_TEST * is_skipped or TRY * is_spare or PATCH * is_patched
        finding = found.setdefault((state, str(name)), Finding(name, state, detail))
        finding.places.add(Place(use.file, use.line, guard))
    return sorted(found.values(), key=lambda x: (not x.breaks, STATES.index(x.state), str(x.name)))


def has(name: Name, answers: Answers) -> bool:
    return all(answers[step].state != "missing" and not _fails(answers[step]) for step in name.steps())


def _hits(use: Use, answers: Answers) -> list[Name]:
    """A part that is written elsewhere is reported there."""
    bound = [(name, n) for name, n in use.meanings if not n or has(name.steps()[n - 1], answers)]
    working = [(name, n) for name, n in bound if has(name, answers)]
    return [step for meaning in working or bound for step in _remarkable(meaning, answers)]


def _remarkable(meaning: Meaning, answers: Answers) -> list[Name]:
    name, elsewhere = meaning
    steps = name.steps()[elsewhere:]
    return [
        step for step in steps if answers[step].state in ("missing", "deprecated") or _fails(answers[step])
    ]


def _fails(answer: Answer) -> bool:
    """It is there, and can't be imported here."""
    return answer.state == "unchecked" and bool(answer.detail)
