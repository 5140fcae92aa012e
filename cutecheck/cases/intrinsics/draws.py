"""How a thread's input is drawn. A draw is given the generator, and the thread's index in the grid."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from random import Random
from typing import Any

from cutecheck.oracle.formats import FORMATS
from cutecheck.oracle.intrinsics.floats import rounded
from cutecheck.oracle.intrinsics.threads import WARP
from cutecheck.standalone.integer_ptx import as_integer, type_bits

Draw = Callable[[Random, int], Any]


def one_of(*values: Any) -> Draw:
    return lambda rng, _: rng.choice(values)


def between(low: int, high: int) -> Draw:
    return lambda rng, _: rng.randint(low, high)


def by_warp(*draws: Draw) -> Draw:
    """Each warp has the next of these."""
    return lambda rng, thread: draws[thread // WARP % len(draws)](rng, thread)


def with_edges(edges: Sequence[Any], other: Draw) -> Draw:
    """Each edge comes in one thread for certain, and in others by chance, so that edges meet."""

    def draw(rng: Random, thread: int) -> Any:
        if thread % 5 == 0 and thread // 5 < len(edges):
            return edges[thread // 5]
        return rng.choice(edges) if rng.random() < 0.25 else other(rng, thread)

    return draw


def uniform(dtype: str, low: float, high: float) -> Draw:
    return lambda rng, _: _nearest(dtype, rng.uniform(low, high))


def spread(dtype: str, low: int, high: int, signs: Sequence[int] = (1, -1)) -> Draw:
    """Magnitudes from 2^low to 2^high, as many in each binade."""
    return lambda rng, _: _nearest(dtype, rng.choice(signs) * 2 ** rng.uniform(low, high))


def ordinary(dtype: str) -> Draw:
    """No NaN, whose bits a move or a flush may change, and no subnormal."""
    return spread(dtype, -4, 6) if FORMATS[dtype].is_float else anything(dtype)


@cache
def anything(dtype: str) -> Draw:
    if dtype == "pred":
        return one_of(False, True)
    own = FORMATS[dtype]
    if own.is_float:
        normal, step = 2.0**own.min_exponent, 2.0**-own.fraction_bits
        sizes = [
            0.0,
            normal * step,
            normal * 0.75,
            normal,
            0.5,
            1.0,
            1 + step,
            1.5,
            2.5,
            own.largest,
            math.inf,
        ]
        edges = [math.nan, rounded(dtype, 0.5 - step / 4), *sizes, *(-x for x in sizes)]
        return with_edges(edges, spread(dtype, -6, 7))
    bits = type_bits(dtype)
    words = [
        as_integer(dtype, x)
        for x in (0, 1, 2, -1, -2, 2 ** (bits - 1), 2 ** (bits - 1) - 1, 2 ** (bits // 2))
    ]
    return with_edges(
        words, lambda rng, _: as_integer(dtype, rng.getrandbits(rng.choice((bits, bits, bits // 2))))
    )


def _nearest(dtype: str, value: float) -> float:
    return float(FORMATS[dtype].storage.type(value))
