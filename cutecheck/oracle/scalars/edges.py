"""The values of each type at which operators and conversions go wrong. The most telling come first."""

import math
from collections.abc import Iterable
from functools import cache

from cutecheck.oracle.scalars.types import BOOLEAN, FLOATS, INTEGERS, Number, Type

MIXED_BITS = 0x6B5C_39D7_A1E4_F29D


@cache
def edges(own: Type) -> tuple[Number, ...]:
    if own is BOOLEAN:
        return True, False
    if not own.is_float:
        middle = 2 ** (own.width - 1)
        return _held(
            own, [-7, 3, middle, 0, middle - 1, 1, -1, 2, own.width - 1, MIXED_BITS >> 64 - own.width]
        )
    step, tiniest = 2.0 ** (1 - own.precision), 2.0 ** (2 - own.max_exponent - own.precision)
    finite = [-2.5, 3, 0.0, 0.1, 1, -1, -0.0, 1 + step, step / 2, own.largest, -tiniest]
    return _held(own, [*finite[:3], math.nan, *finite[3:], math.inf, -math.inf])


@cache
def conversion_edges(own: Type) -> tuple[Number, ...]:
    """Its edges, and its values at and beside each other type's limits and rounding ties."""
    if own is BOOLEAN:
        return edges(own)
    marks: list[Number] = [limit for other in INTEGERS for limit in (other.lowest - 1, other.largest + 1)]
    for other in FLOATS:
        # Ties that round down and up, at each magnitude that an integer type reaches.
        ties = [2**other.precision + 1, 2**other.precision + 3]
        marks += [tie << max(bits - other.precision, 0) for tie in ties for bits in (0, 30, 62)]
        if own.is_float and other.width < 64:
            tiniest = 2.0 ** (2 - other.max_exponent - other.precision)
            overflow = other.largest + 2.0 ** (other.max_exponent - other.precision)
            marks += [*(tie / 2**other.precision for tie in ties), tiniest / 2, 3 * tiniest / 2, overflow]
    marks += [65520, *([0.5, 1.5, 2.5] if own.is_float else [])]
    near = [sign * x for mark in marks for x in _with_neighbours(own, mark) for sign in (1, -1)]
    return _held(own, [*edges(own), *(x for x in near if own.lowest <= x <= own.largest)])


def _with_neighbours(own: Type, mark: Number) -> list[Number]:
    step = 2.0 ** (math.frexp(mark)[1] - own.precision) if own.is_float else 1
    return [mark - step, mark, mark + step]


def _held(own: Type, numbers: Iterable[Number]) -> tuple[Number, ...]:
    """Each once, as the type holds it."""
    return tuple({repr(held): held for held in map(own.convert, numbers)}.values())
