"""Refusals by operation, and whether a release refuses more than an earlier hunt's did."""

import json
import math
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from cutecheck.base.errors import UnableError
from cutecheck.hunt.findings import Tally

DEVIATIONS = 4.5  # chance gives this about once in 300,000 operations


def read_tallies(path: Path) -> dict[str, Tally]:
    """By subject, from a hunt.json or its folder."""
    file = path / "hunt.json" if path.is_dir() else path
    try:
        return {
            name: Tally(tried=_counts(stored["tried"]), refused=_counts(stored["refused"]))
            for name, stored in json.loads(file.read_bytes())["subjects"].items()
        }
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise UnableError(f"{file} is not the record of a hunt: {type(error).__name__}: {error}") from error


def refused_more(before: Mapping[str, Tally], now: Mapping[str, Tally]) -> list[str]:
    """A line for each operation whose share of refusals grew by more than chance explains."""
    return [
        f"{operation} of the subject {name}: {_share(new, operation)}, and before {_share(old, operation)}"
        for name, new in now.items()
        if (old := before.get(name))
        for operation in sorted(new.refused)
        if _deviations(old, new, operation) > DEVIATIONS
    ]


def refusals_of(tally: Tally) -> str:
    """The most refused first."""
    ordered = sorted(tally.refused, key=lambda name: (-tally.refused[name] / tally.tried[name], name))
    return ", ".join(f"{operation} {_share(tally, operation)}" for operation in ordered)


def _counts(stored: dict[str, int]) -> Counter[str]:
    return Counter({name: max(0, int(count)) for name, count in stored.items()})


def _share(tally: Tally, operation: str) -> str:
    return f"{tally.refused[operation]:,} of {tally.tried[operation]:,}"


def _deviations(old: Tally, new: Tally, operation: str) -> float:
    """Between the two shares, on the arcsine scale. There the spread depends on the counts alone."""
    before, now = old.tried[operation], new.tried[operation]
    if not before:
        return 0
    first, second = (math.asin(min(1, x.refused[operation] / x.tried[operation]) ** 0.5) for x in (old, new))
    return 2 * (second - first) / math.sqrt(1 / before + 1 / now)
