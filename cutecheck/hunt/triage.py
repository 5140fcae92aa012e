"""Which failures are worth shrinking, and which of the shrunk ones are news.

One bug fails thousands of cases, and a second may hide among them. So a failure that looks like no finding
is shrunk at once, and of the others ever fewer.
"""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from cutecheck.hunt.findings import Failure

MOST_ALIKE = 3  # findings of one operation that fail in the same words
BACK_OFF = 4

Group = tuple[str, ...]


@dataclass(eq=False)
class Found:
    failure: Failure
    is_shrunk: bool = False
    script: Path | None = None
    confirmed: bool = False


@dataclass
class Triage:
    found: list[Found] = field(default_factory=list)
    # By group, and by whether a finding covered the failure: how many came, and which is the next to shrink.
    _seen: Counter[tuple[Group, bool]] = field(default_factory=Counter)
    _due: Counter[tuple[Group, bool]] = field(default_factory=Counter)

    def admit(self, failure: Failure, has_time: bool) -> Found | None:
        """What to shrink, if anything. The first of a group counts as a finding at once, shrunk or not."""
        alike = [found for found in self.found if _group(found.failure) == _group(failure)]
        is_covered = self.covers(failure)
        if not alike and not is_covered:
            self.found.append(Found(failure))
            return self.found[-1]
        key = _group(failure), is_covered
        self._seen[key] += 1
        is_due = self._seen[key] >= max(self._due[key], BACK_OFF * is_covered)
        if not (has_time and is_due and len(alike) < MOST_ALIKE and all(x.is_shrunk for x in alike)):
            return None
        self._due[key] = self._seen[key] * BACK_OFF
        return Found(failure)

    def is_news(self, found: Found, shrunk: Failure) -> bool:
        """It is kept if so. A finding that has less than another, or more, is the same bug."""
        own, others = shrunk.signature, [x.failure.signature for x in self._shrunk()]
        self.drop(found)
        if any(own.covers(other) or other.covers(own) for other in others):
            return False
        found.failure, found.is_shrunk = shrunk, True
        self.found.append(found)
        self._due[_group(shrunk), False] = 0
        return True

    def covers(self, failure: Failure) -> bool:
        return any(found.failure.signature.covers(failure.signature) for found in self._shrunk())

    def drop(self, found: Found) -> None:
        self.found = [other for other in self.found if other is not found]

    def _shrunk(self) -> list[Found]:
        return [found for found in self.found if found.is_shrunk]


def _group(failure: Failure) -> Group:
    return failure.subject, failure.operation, failure.outcome.kind, failure.signature.wording
