"""A tensor core's sum of products, bit for bit. docs/arithmetic.md states the rule."""

import math
from fractions import Fraction

import numpy as np

from cutecheck.oracle.cards import HOPPER, Card, Rule, arithmetic_of
from cutecheck.oracle.families import FAMILIES
from cutecheck.oracle.families.family import FP8
from cutecheck.oracle.formats import FORMATS, bits, decode
from cutecheck.oracle.fragments import require_mma
from cutecheck.oracle.instructions import Mma

NO_EXPONENT = -2000  # of a zero, which takes no part in the alignment


def multiply_accumulate(
    mma: Mma, a: np.ndarray, b: np.ndarray, c: np.ndarray, *, card: Card = HOPPER
) -> np.ndarray:
    """What the card gives for A x B + C. A K longer than the instruction's is a chain of instructions."""
    require_mma(mma)
    if mma.accumulator == "f64":
        raise ValueError(f"the oracle has no arithmetic for {mma.name}")
    for name, values in zip((mma.a, mma.b, mma.accumulator), (a, b, c), strict=True):
        if not isinstance(values, np.ndarray):
            raise ValueError(f"{mma.name} takes numpy arrays, not a {type(values).__name__}")
        if values.dtype != FORMATS[name].storage:
            raise ValueError(f"{mma.name} takes {name} as {FORMATS[name].storage}, not as {values.dtype}")
    if (
        (a.ndim, b.ndim) != (2, 2)
        or c.shape != (len(a), b.shape[1])
        or a.shape[1] != len(b)
        or len(b) % mma.k
    ):
        raise ValueError(f"A {a.shape} x B {b.shape} + C {c.shape} is no product in steps of K = {mma.k}")
    x, y, total = decode(mma.a, a), decode(mma.b, b), decode(mma.accumulator, c)
    with np.errstate(all="ignore"):
        for k in range(0, a.shape[1], mma.k):
            total = _instruction(mma, card, x[:, k : k + mma.k], y[k : k + mma.k], total)
    result = FORMATS[mma.accumulator].encode(total)
    bits(result)[np.isnan(total)] = 2 ** (8 * result.itemsize - 1) - 1  # the one NaN that the hardware makes
    return result


def exact_product(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """For integers small enough that no GPU rounds their sums. It takes batches too."""
    return a.astype(np.float64) @ b.astype(np.float64) + 0.0  # the hardware's zero sum is +0


def fused_multiply_add(name: str, a: np.ndarray, b: np.ndarray, c: np.ndarray) -> np.ndarray:
    """Element by element, rounded once, for results in the normal range. An f16 is worked in f32."""
    precision, sums = 53 if name == "f64" else 24, []
    for x, y, z in zip(*(map(Fraction, decode(name, values)) for values in (a, b, c)), strict=True):
        step = Fraction(2) ** (math.frexp(x * y + z)[1] - precision)
        sums.append(float(round((x * y + z) / step) * step))
    return FORMATS[name].encode(np.array(sums))


def reference_and_bound(
    mma: Mma, a: np.ndarray, b: np.ndarray, c: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The float64 result, and how far from it a GPU whose rule we have not confirmed may be.

    Each product costs at most two cuts, its own and its sum's. A cut is less than one unit in the last place
    of the sum of all magnitudes, or of the smallest normal result. Where that sum can overflow,
    anything goes.
    """
    x, y, z = decode(mma.a, a), decode(mma.b, b), decode(mma.accumulator, c)
    result = FORMATS[mma.accumulator]
    unit = 2.0 ** -min(result.fraction_bits, 13 if mma.a in FP8 else 23)
    with np.errstate(all="ignore"):
        reference = np.einsum("mk,kn->mn", x, y) + z
        magnitude = _magnitude(x, mma.a) @ _magnitude(y, mma.b) + _magnitude(z, mma.accumulator)
    bound = 2 * (a.shape[1] + 1) * unit * np.maximum(magnitude, 2.0**result.min_exponent)
    return reference, np.where(magnitude + bound < result.largest, bound, np.inf)


def _instruction(mma: Mma, card: Card, x: np.ndarray, y: np.ndarray, z: np.ndarray) -> np.ndarray:
    if mma.accumulator == "s32":
        if FAMILIES[mma.family].saturates:
            return np.clip(x @ y + z, -(2**31), 2**31 - 1)
        return (x @ y + z + 2**31) % 2**32 - 2**31
    if not (arithmetic := arithmetic_of(mma, card)):
        raise ValueError(f"the oracle has no arithmetic for {mma.name} on compute capability {card}")
    rule = arithmetic.rule
    if rule.widened:
        return _widened_fp8(rule, mma, x, y, z)
    for k in range(0, mma.k, rule.block):
        block = slice(k, k + rule.block)
        z = _block_sum(rule, (mma.a, mma.b, mma.accumulator), x[:, block], y[block], z)
    return z


def _widened_fp8(rule: Rule, mma: Mma, x: np.ndarray, y: np.ndarray, z: np.ndarray) -> np.ndarray:
    """ptxas chains two f16 instructions from zero, then adds C in the ordinary way."""
    total, first = np.zeros_like(z), np.arange(mma.k) % 4 < 2
    for half in (first, ~first):
        total = _block_sum(rule, ("f16", "f16", mma.accumulator), x[:, half], y[half], total)
    return FORMATS[mma.accumulator].encode(total + z).astype(np.float64)


def _block_sum(
    rule: Rule, types: tuple[str, str, str], x: np.ndarray, y: np.ndarray, z: np.ndarray
) -> np.ndarray:
    """Infinities and NaNs need no rule of their own: float64 carries them as the hardware does."""
    ex, ey, ez = (_exponents(values, name) for values, name in zip((x, y, z), types, strict=True))
    largest = np.maximum(ez, -21 if types[2] == "f16" else -133)
    for k in range(len(y)):
        np.maximum(largest, ex[:, k, None] + ey[k], out=largest)
    scale = np.ldexp(1.0, rule.aligned_bits - largest)
    total, term = np.trunc(z * scale), np.empty_like(z)
    for k in range(len(y)):
        np.multiply(x[:, k, None], y[k], out=term)
        total += np.trunc(np.multiply(term, scale, out=term), out=term)
    total /= scale
    if types[2] == "f32":
        step = np.ldexp(1.0, np.maximum(np.frexp(total)[1] - 1, -126) - rule.kept_bits)
        total = np.trunc(total / step) * step
    return FORMATS[types[2]].encode(total).astype(np.float64) + 0.0


def _exponents(values: np.ndarray, name: str) -> np.ndarray:
    exponents = np.maximum(np.frexp(values)[1] - 1, FORMATS[name].min_exponent)
    return np.where(values == 0, NO_EXPONENT, exponents).astype(np.int16)


def _magnitude(values: np.ndarray, name: str) -> np.ndarray:
    """A subnormal value is aligned as if it were the smallest normal one."""
    counted = np.maximum(np.abs(values), 2.0 ** FORMATS[name].min_exponent)
    return np.where(np.isfinite(values) & (values != 0), counted, 0)
