"""Any composition, legal or not. The DSL may refuse one, but what it accepts must be right."""

from typing import Any

import numpy as np

from cutecheck.cases.algebra.operations import AlgebraCase, algebra_case
from cutecheck.hunt.choices import Choices
from cutecheck.hunt.findings import Outcome
from cutecheck.hunt.subjects.algebra.describe import facts
from cutecheck.hunt.subjects.algebra.draw import FACTORS, any_layout, nested
from cutecheck.oracle.algebra import (
    Definition,
    IllegalError,
    at,
    merged,
    table,
)


def draw_any(choices: Choices, operation: str) -> AlgebraCase:
    a = any_layout(choices, choices.several(lambda: choices.pick(FACTORS), 0.8, 4))
    modes = choices.several(lambda: (2 + choices.below(7), 1 + choices.below(12)), 0.5, 3)
    b = nested(choices, modes)
    if table(b).max() >= a.size:
        raise IllegalError("B leaves A's domain")
    return algebra_case(operation, a, b, definition=Definition(b.shape, at(a, table(b))))


def more_facts(case: AlgebraCase, outcome: Outcome) -> dict[str, Any]:
    a, b = case.arguments
    digits = np.unravel_index(np.arange(b.size), [extent for extent, _ in b.flat], order="F")
    apart = [at(a, digit * stride) for digit, (_, stride) in zip(digits, b.flat, strict=True)]
    extents = [extent for extent, _ in merged(a.flat)]
    divides = all(_divides(stride, extents) for _, stride in b.flat)
    return facts(case, outcome) | {"mode_by_mode": np.sum(apart, axis=0).tolist(), "strides_divide": divides}


def _divides(stride: int, extents: list[int]) -> bool:
    """Through the extents, of which the last has no end."""
    spans = np.cumprod(extents[:-1])
    return all(stride % span == 0 or span % stride == 0 for span in spans)
