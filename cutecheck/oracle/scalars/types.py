"""The scalar types: what each holds, how a number becomes one, and which of two an operation takes."""

import math
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from cutecheck.oracle.formats import numpy_type

Number = int | float


class UndefinedError(ArithmeticError):
    """The language gives this no value, or none on which its forms must agree."""


@dataclass(frozen=True, eq=False)
class Type:
    name: str
    width: int
    signed: bool = True
    precision: int = 0  # a float's significant bits

    def __repr__(self) -> str:
        return self.name

    @cached_property
    def is_float(self) -> bool:
        return self.precision > 0

    @property
    def storage(self) -> np.dtype:
        return numpy_type(self.name.lower())

    @cached_property
    def max_exponent(self) -> int:
        return 2 ** (self.width - self.precision - 1) - 1

    @cached_property
    def largest(self) -> Number:
        if self.is_float:
            return math.ldexp(2 - 2.0 ** (1 - self.precision), self.max_exponent)
        return 2 ** (self.width - self.signed) - 1

    @cached_property
    def lowest(self) -> Number:
        if self.is_float:
            return -self.largest
        return -self.largest - 1 if self.signed else 0

    def convert(self, number: Number) -> Number:
        """C's cast: an integer wraps, a float drops its fraction, and rounding is once, to nearest even."""
        if self.is_float:
            return self._rounded(number)
        if type(number) is int and self.lowest <= number <= self.largest:  # most are, so it comes first
            return number
        if self.width == 1:
            return int(number != 0)
        if isinstance(number, float):
            if not self.lowest - 1 < number < self.largest + 1:
                raise UndefinedError(f"{self} does not hold {number}")
            return int(number)
        return (number - self.lowest) % (1 << self.width) + self.lowest

    def _rounded(self, number: Number) -> float:
        if number == 0 or not math.isfinite(number) or self.width == 64:
            return float(number)
        if isinstance(number, int) and (excess := abs(number).bit_length() - 53) > 0:
            # Rounding to odd keeps, within a double, whether the integer lay above a tie.
            number = (number >> excess | (number % 2**excess > 0)) << excess
        exponent = max(math.frexp(number)[1] - 1, 1 - self.max_exponent)
        step = 2.0 ** (exponent + 1 - self.precision)
        magnitude = round(abs(number) / step) * step
        return math.copysign(magnitude if magnitude <= self.largest else math.inf, number)


BOOLEAN = Type("Boolean", 1, signed=False)
INTEGERS = (
    *(Type(f"Int{width}", width) for width in (8, 16, 32, 64)),
    *(Type(f"Uint{width}", width, signed=False) for width in (8, 16, 32, 64)),
)
FLOATS = (
    Type("Float16", 16, precision=11),
    Type("BFloat16", 16, precision=8),
    Type("Float32", 32, precision=24),
    Type("Float64", 64, precision=53),
)
TYPES = {each.name: each for each in (BOOLEAN, *INTEGERS, *FLOATS)}
INT32, INT64, FLOAT32 = TYPES["Int32"], TYPES["Int64"], TYPES["Float32"]


def literal_type(literal: Number) -> Type:
    if isinstance(literal, bool):
        return BOOLEAN
    if isinstance(literal, float):
        return FLOAT32
    if not INT64.lowest <= literal <= INT64.largest:
        raise UndefinedError(f"no literal's type holds {literal}")
    return INT32 if INT32.lowest <= literal <= INT32.largest else INT64


@cache
def promoted(a: Type, b: Type) -> Type:
    """The wider type. At equal widths: a float before an integer, unsigned first, Float16 before BFloat16."""
    if a.is_float == b.is_float:
        return max(a, b, key=lambda each: (each.width, not each.signed, each.precision))
    real, integer = (a, b) if a.is_float else (b, a)
    return real if real.width >= integer.width else TYPES[f"Float{integer.width}"]
