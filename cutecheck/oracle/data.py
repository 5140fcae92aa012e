"""Inputs that make a fault show."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from cutecheck.oracle.formats import FORMATS, Format

FLOAT_KINDS = ("normal", "wide", "subnormal", "special")

Shape = tuple[int, ...]


def integer_rounds(
    rng: np.random.Generator, types: Sequence[str], shapes: Sequence[Shape], k: int, limit: int
) -> Iterator[list[np.ndarray]]:
    """A, B and perhaps C, such that a sum of `k` products and C stays within `limit`.

    Each element has a code of its own, and each round holds one digit of it. So any two elements differ in
    some round, and as no digit is 0, swapping them changes the product.
    """
    reach = max(1, math.isqrt(limit // (2 * k)))
    digits = [
        _digits(FORMATS[name], top) for name, top in zip(types, (reach, reach, limit // 2), strict=False)
    ]
    codes = [rng.permutation(math.prod(shape)).reshape(shape) for shape in shapes]
    rounds = max(math.ceil(math.log(max(2, c.size), len(d))) for c, d in zip(codes, digits, strict=True))
    for place in range(rounds):
        yield [
            FORMATS[name].encode(_digit(code, values, place))
            for name, code, values in zip(types, codes, (rng.permutation(d) for d in digits), strict=True)
        ]


def float_operands(
    rng: np.random.Generator, kind: str, types: Sequence[str], shapes: Sequence[Shape]
) -> list[np.ndarray]:
    """A (M x K), B (K x N) and C, of one of FLOAT_KINDS."""
    formats = [FORMATS[name] for name in types]
    values = [rng.standard_normal(shape) for shape in shapes]
    if kind == "wide":
        spreads = [min(12, -f.min_exponent - 1, -formats[2].min_exponent // 3) for f in formats[:2]]
        for array, spread in zip(values, (*spreads, sum(spreads)), strict=True):
            array *= 2.0 ** rng.integers(-spread, spread + 1, array.shape)
    elif kind == "subnormal":
        _make_tiny(rng, formats, values)
    elif kind == "special":
        for array, format_ in zip(values, formats, strict=True):
            _sprinkle_specials(rng, array, format_, share=0.4 / shapes[0][-1])
    return [format_.encode(array) for format_, array in zip(formats, values, strict=True)]


def distinct_bits(rng: np.random.Generator, name: str, shape: Shape) -> np.ndarray:
    """For copies: no two elements alike, as far as the width allows, and none 0 or like poison."""
    format_ = FORMATS[name]
    count, choices = math.prod(shape), 0x7B * 256 ** (format_.size - 1) - 1
    patterns = 1 + rng.choice(choices, count, replace=count > choices)
    return patterns.astype(f"u{format_.size}").view(format_.storage).reshape(shape)


def _digits(format_: Format, reach: int) -> np.ndarray:
    top = min(reach, format_.exact_integers, 1024)
    return np.r_[-top * (format_.storage.kind != "u") : 0, 1 : top + 1].astype(np.float64)


def _digit(code: np.ndarray, values: np.ndarray, place: int) -> np.ndarray:
    """Adding the lowest digit makes a high one, which is mostly 0, as varied as the rest."""
    base = len(values)
    return values[(code // min(base**place, code.size) + (code if place else 0)) % base]


def _make_tiny(rng: np.random.Generator, formats: Sequence[Format], values: Sequence[np.ndarray]) -> None:
    """Half of A's rows and some of B's columns are subnormal, and C is no larger than their products."""
    a, b, c = values
    tiny_a, tiny_b, tiny_c = (2.0 ** (format_.min_exponent - 1) for format_ in formats)
    rows = np.where(np.arange(len(a))[:, None] % 2, tiny_a, 1.0)
    columns = np.where(np.arange(b.shape[1]) % 4, 2.0 ** -rng.integers(0, 12, b.shape[1]), tiny_b)
    a *= rows
    b *= np.maximum(columns, tiny_b)
    c *= np.where(rng.random(c.shape) < 0.5, rows * columns, tiny_c) * rng.integers(0, 2, c.shape)


def _sprinkle_specials(rng: np.random.Generator, array: np.ndarray, format_: Format, share: float) -> None:
    """Few enough that most sums stay finite, since a NaN hides everything else in its row."""
    smallest = 2.0 ** (format_.min_exponent - format_.fraction_bits)
    for choices, chance in (
        ([0.0, smallest], 0.2),
        ([format_.largest], share),
        ([np.inf, np.inf, np.nan], share),
    ):
        chosen = rng.random(array.shape) < chance
        array[chosen] = np.copysign(rng.choice(choices, int(chosen.sum())), array[chosen])
