"""Turn cases into the parameters of a test."""

from collections.abc import Callable, Collection, Hashable, Sequence
from itertools import combinations
from typing import TypeVar
from zlib import crc32

import pytest

from cutecheck.check.case import Case
from cutecheck.check.claim import Check

SomeCase = TypeVar("SomeCase", bound=Case)


def each(
    kind: type[Check], cases: Sequence[Case], sample: Collection[str] | None = None
) -> pytest.MarkDecorator:
    """Run a test on each case's `check` of this kind. A case that is not in `sample` needs --full."""
    if not cases:
        raise ValueError(f"there is no case for the test of {kind.__name__}")
    parameters = []
    for case in cases:
        check = case.check(kind)
        marks = [getattr(pytest.mark, case.needs if check.depth == "run" else check.depth)]
        marks += [pytest.mark.known_bug(bug.name, match=bug.symptom) for bug in check.bugs]
        if sample is not None and case.id not in sample:
            marks.append(pytest.mark.full)
        parameters.append(pytest.param(check, id=case.id, marks=marks))
    return pytest.mark.parametrize("check", parameters)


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
