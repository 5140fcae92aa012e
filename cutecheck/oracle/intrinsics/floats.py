"""IEEE arithmetic in any format and rounding mode, and bounds around a value."""

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from cutecheck.oracle.formats import FORMATS

Bounds = tuple[float, float]
OPERATIONS: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": operator.truediv,
    "rcp": lambda a: 1 / a,
    "fma": lambda a, b, c: a * b + c,
}


def ulp(dtype: str, value: float | Fraction) -> Fraction:
    return Fraction(2) ** _last_place(dtype, *abs(Fraction(value)).as_integer_ratio())


def _last_place(dtype: str, numerator: int, denominator: int) -> int:
    """The exponent of an ulp. This and `rounded` work in integers, since a Fraction is slow."""
    own, exponent = FORMATS[dtype], numerator.bit_length() - denominator.bit_length()
    exponent -= numerator << max(-exponent, 0) < denominator << max(exponent, 0)
    return max(exponent if numerator else own.min_exponent, own.min_exponent) - own.fraction_bits


def rounded(dtype: str, value: float | Fraction, mode: str = "rn") -> float:
    """
    >>> [rounded("f16", 2049, mode) for mode in ("rn", "rna", "rz", "rp")], rounded("f16", 1e6, "rz")
    ([2048.0, 2050.0, 2048.0, 2050.0], 65504.0)
    """
    if value == 0 or (isinstance(value, float) and not math.isfinite(value)):
        return float(value)
    numerator, denominator = Fraction(value).as_integer_ratio()
    sign, place = -1 if numerator < 0 else 1, _last_place(dtype, abs(numerator), denominator)
    step = denominator << max(place, 0)
    steps, rest = divmod(abs(numerator) << max(-place, 0), step)
    inward = mode in ("rz", "rp" if sign < 0 else "rm")
    goes_out = {"rn": 2 * rest + steps % 2 > step, "rna": 2 * rest >= step}
    steps += goes_out.get(mode, rest > 0 and not inward)
    size = steps << place if place > 0 else math.ldexp(steps, place)
    if size > FORMATS[dtype].largest:
        return sign * (FORMATS[dtype].largest if inward else math.inf)
    return math.copysign(size, sign)


def flushed(dtype: str, value: float) -> float:
    return math.copysign(0, value) if abs(value) < 2.0 ** FORMATS[dtype].min_exponent else value


def ieee(operation: str, dtype: str, inputs: Any, mode: str = "rn", ftz: bool = False) -> float | None:
    """Rounded once. None where the manual leaves open whether a flush comes before the rounding or after."""
    inputs = [flushed(dtype, x) for x in inputs] if ftz else inputs
    roughly: Callable[..., Any] = np.sqrt if operation == "sqrt" else OPERATIONS[operation]
    with np.errstate(all="ignore"):
        rough = float(roughly(*map(np.longdouble, inputs)))
    divides_by_zero = operation in ("div", "rcp") and inputs[-1] == 0
    if math.isnan(rough) or divides_by_zero or not all(map(math.isfinite, inputs)):
        return rough
    exact = (_root if operation == "sqrt" else OPERATIONS[operation])(*map(Fraction, inputs))
    if exact == 0 and mode == "rm" and operation in ("add", "fma"):  # terms that cancel then give -0
        *factors, addend = inputs
        return 0.0 if math.copysign(1, math.prod(factors)) > 0 < math.copysign(1, addend) else -0.0
    result = rounded(dtype, exact, mode) if exact else rough
    if ftz and abs(exact) < abs(result) == 2.0 ** FORMATS[dtype].min_exponent:
        return None
    return flushed(dtype, result) if ftz else result


def extreme(name: str, values: Any, keeps_nan: bool = False) -> float:
    """PTX's `min` or `max`, in which -0 is less than +0."""
    numbers = [x for x in values if not math.isnan(x)]
    if not numbers or (keeps_nan and len(numbers) < len(values)):
        return math.nan
    return float({"min": min, "max": max}[name](numbers, key=lambda x: (x, math.copysign(1, x))))


def around(dtype: str, exact: float, ulps: float = 0, absolute: float = 0) -> float | Bounds:
    """The values within so many ulps of the rounded one, and so much more. An infinity or a NaN is exact."""
    centre = rounded(dtype, exact)
    if not math.isfinite(centre):
        return centre
    radius = ulps * float(ulp(dtype, centre)) + absolute
    return centre - radius, centre + radius


def _root(value: Fraction) -> Fraction:
    """Exact, or else so close that it rounds the same in every mode."""
    scaled = int(value * 4**700)
    root = math.isqrt(scaled)
    return Fraction(2 * root + (root * root != scaled), 2**701)
