"""A claim: a probe of tensor code, and what it must give."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from typing import Any

from cutecheck.cases.algebra.operations import as_source
from cutecheck.check.claim import ExpectedBug
from cutecheck.oracle.algebra import Layout, run_time
from cutecheck.oracle.layout_helpers import shaped_like
from kernels.tensors.probes import Probe, ProbeText

FORMS = ("static", "run-time", "mixed")
SPARE_WORDS = 8  # so that a result which is too long shows


@dataclass(frozen=True)
class Claim:
    name: str
    lines: tuple[str, ...]
    numbers: tuple[int, ...]
    # What it returns, leaves in its target, or prints. None if only a refusal will do.
    right: str | bytes | list[int] | None
    bits: int = 8  # of an element of the target
    may_refuse: bool = False
    depths: tuple[str, ...] = ("host", "compile", "run")
    bugs: Sequence[ExpectedBug] = ()
    # Its loads and stores in the PTX, or what it returns there as constants.
    in_ptx: tuple[str, ...] | str = ()
    # It has an unsigned or Boolean view, a mask, or a vector of fp8 that fills no word.
    since_4_5: bool = False
    is_alone: bool = False  # in its compile

    @property
    def probe(self) -> Probe:
        words = len(re.findall(r"[()]|[^() ]+", self.right)) if isinstance(self.right, str) else 0
        size = len(self.right) if isinstance(self.right, bytes) else 8 * (words + SPARE_WORDS)
        return Probe(ProbeText(self.lines), self.numbers, size)

    @property
    def shares_a_compile(self) -> bool:
        return not (self.is_alone or self.bugs or self.may_refuse)


def as_returned(value: Any) -> str:
    """As `returned_words` spells it.

    >>> as_returned((True, None, Layout((1, 4), (7, 2))))
    '(1 None ((1 4) (0 2)))'
    """
    if isinstance(value, Layout):
        strides = iter([stride * (extent != 1) for extent, stride in value.flat])
        return as_returned((value.shape, shaped_like(value.shape, strides)))
    if isinstance(value, tuple | list):
        return f"({' '.join(map(as_returned, value))})"
    return "None" if value is None else str(int(value))


def short_name(*parts: Any) -> str:
    return "-".join(x if isinstance(x, str) else repr(x) for x in parts if x != "").replace(" ", "")


def in_form(value: Any, form: str) -> Any:
    """With none of its numbers left to run time, or all, or every other one. Those in a list stay."""
    turns = cycle({"static": [False], "run-time": [True], "mixed": [True, False]}[form])

    def hidden(part: Any) -> Any:
        if isinstance(part, Layout):
            return replace(part, shape=hidden(part.shape), stride=hidden(part.stride))
        if isinstance(part, tuple):
            return tuple(map(hidden, part))
        return run_time(part) if isinstance(part, int) and next(turns) else part

    return hidden(value)


def expression_claim(expression: str, arguments: Sequence[Any], right: Any, **options: Any) -> Claim:
    """The arguments are a, b and c."""
    numbers: list[int] = []
    lines = [f"{name} = {as_source(value, numbers)}" for name, value in zip("abc", arguments, strict=False)]
    name = short_name(re.sub(r"cut(e|lass)\.", "", expression), *arguments)
    return Claim(name, (*lines, f"return {expression}"), tuple(numbers), as_returned(right), **options)
