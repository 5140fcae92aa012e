"""Turn cases into the parameters of a test."""

import re
from collections.abc import Callable, Collection, Hashable, Sequence
from itertools import combinations
from typing import Any, TypeVar
from zlib import crc32

import pytest

from cutecheck.check.case import Case
from cutecheck.check.claim import Check

SomeCase = TypeVar("SomeCase", bound=Case)


class Checks(list[Any]):
    """The parameters that `each` gives a test."""


def each(
    kind: type[Check], cases: Sequence[Case], sample: Collection[str] | None = None
) -> pytest.MarkDecorator:
    """Run a test on each case's `check` of this kind. A case that is not in `sample` needs --full."""
    if not cases:
        raise ValueError(f"there is no case for the test of {kind.__name__}")
    parameters = Checks()
    for case in cases:
        check = case.check(kind)
        marks = [getattr(pytest.mark, case.needs if check.depth == "run" else check.depth)]
        marks += [pytest.mark.known_bug(bug.name, match=bug.symptom) for bug in check.bugs]
        if sample is not None and case.id not in sample:
            marks.append(pytest.mark.full)
        parameters.append(pytest.param(check, id=case.id, marks=marks))
    return pytest.mark.parametrize("check", parameters)


def narrow(metafunc: pytest.Metafunc) -> None:
    """Leave out the checks that will not run, before pytest spends most of a collection on their items."""
    config, markers = metafunc.config, metafunc.definition.own_markers
    named = {argument.partition("::")[2] for argument in config.args}
    only_named = all(name.endswith("]") for name in named)

    def is_wanted(parameter: Any) -> bool:
        if f"{metafunc.definition.name}[{parameter.id}]" in named:
            return True
        is_full = any(mark.name == "full" for mark in parameter.marks)
        return not only_named and (config.option.cutecheck_full or not is_full)

    for place, marker in enumerate(markers):
        if marker.args and isinstance(every := marker.args[-1], Checks) and _are_ids_as_they_stand(every):
            # With none, pytest would make up a test that is skipped.
            markers[place] = pytest.mark.parametrize("check", [*filter(is_wanted, every)] or every[:1]).mark


def _are_ids_as_they_stand(parameters: Checks) -> bool:
    """pytest numbers those that are alike, and escapes some characters."""
    ids = [parameter.id for parameter in parameters]
    return len(set(ids)) == len(ids) and not re.search(r"[^ -~]|\\", "".join(ids))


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
