"""Turn cases into the parameters of a test."""

from collections.abc import Callable, Collection, Hashable, Sequence
from itertools import combinations
from typing import TypeVar
from zlib import crc32

import pytest

from cutecheck.check.case import Case
from cutecheck.results.record import Depth

SomeCase = TypeVar("SomeCase", bound=Case)


def each(depth: Depth, cases: Sequence[Case], sample: Collection[str] | None = None) -> pytest.MarkDecorator:
    """Run a test on each `case`, marked with its depth and known bugs. One not in `sample` needs --full."""

    def marks(case: Case) -> list[pytest.MarkDecorator]:
        named = [
            case.needs if depth == "run" else depth,
            *(["full"] if sample and case.id not in sample else []),
        ]
        bugs = [pytest.mark.known_bug(name, match=symptom) for name, symptom in case.known_bugs(depth)]
        return [*(getattr(pytest.mark, name) for name in named), *bugs]

    return pytest.mark.parametrize("case", [pytest.param(x, id=x.id, marks=marks(x)) for x in cases])


def pairwise_sample(cases: Sequence[SomeCase], options: Callable[[SomeCase], Sequence[Hashable]]) -> set[str]:
    """The ids of a few cases in which every pair of options that can occur together does."""
    shuffled = sorted(cases, key=lambda case: crc32(case.id.encode()))
    pairs = {case.id: set(combinations(enumerate(options(case)), 2)) for case in shuffled}
    uncovered, sample = set().union(*pairs.values()), set()
    for worth in range(max(map(len, pairs.values())), 0, -1):
        for name, own in pairs.items():
            if len(own & uncovered) >= worth:
                sample.add(name)
                uncovered -= own
    return sample
