"""What each operator gives. Both operands are first converted to their promoted type."""

import math
import operator
from collections.abc import Callable
from functools import cache, partial
from typing import Any, Literal

from cutecheck.oracle.scalars.types import BOOLEAN, FLOAT32, INT32, Number, Type, UndefinedError, promoted

# How `//` and `%` round: as run-time code does unless told otherwise, as Python does, or where both agree.
Division = Literal["legacy", "python", "agreed"]
Rule = Callable[[Type, Any, Any], Number]

COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
INTEGER_ONLY = ("&", "|", "^", "<<", ">>")


@cache
def result_type(symbol: str, a: Type, b: Type) -> Type:
    """It raises TypeError where the operator does not take these types."""
    common = promoted(a, b)
    if symbol in INTEGER_ONLY and common.is_float:
        raise TypeError(f"{symbol} takes no {common}")
    if symbol in COMPARISONS:
        return BOOLEAN
    if symbol in ("min", "max") and common is BOOLEAN:
        return INT32
    return FLOAT32 if symbol == "/" and not common.is_float else common


def binary(symbol: str, a: Type, x: Number, b: Type, y: Number, division: Division = "agreed") -> Number:
    common = promoted(a, b)
    x, y = x if a is common else common.convert(x), y if b is common else common.convert(y)
    return result_type(symbol, a, b).convert(rule_of(symbol, division)(common, x, y))


def rule_of(symbol: str, division: Division) -> Rule:
    """It does not round. A double is wide enough that rounding it again gives a narrower float's result."""
    return partial(_divided, symbol, division) if symbol in ("//", "%") else RULES[symbol]


def unary(symbol: str, a: Type, x: Any) -> Number:
    if (symbol == "-" and a is BOOLEAN) or (symbol == "~" and a.is_float):
        raise TypeError(f"{symbol} takes no {a}")
    if symbol == "~":
        return int(not x) if a is BOOLEAN else a.convert(~x)
    return a.convert(-x if symbol == "-" else abs(x))


def is_same(x: Number, y: Number) -> bool:
    """The zeros differ, and every NaN is alike."""
    return (x == y and math.copysign(1, x) == math.copysign(1, y)) or (x != x and y != y)


def _divided(symbol: str, division: Division, common: Type, x: Number, y: Number) -> Number:
    if not common.is_float and (y == 0 or (x == common.lowest and y == -1)):
        raise UndefinedError(f"{x} {symbol} {y} as {common}")
    if division != "agreed":
        return DIVISIONS[division, symbol](common, x, y)
    legacy, python = (common.convert(DIVISIONS[way, symbol](common, x, y)) for way in ("legacy", "python"))
    if not is_same(legacy, python):
        raise UndefinedError(f"{x} {symbol} {y} is {legacy} at run time and {python} when folded")
    return legacy


def _quotient(common: Type, x: Number, y: Number) -> float:
    if not common.is_float:
        x, y = FLOAT32.convert(x), FLOAT32.convert(y)
    return x / y if y else x * math.copysign(math.inf, y)


def _floor_of_quotient(common: Type, x: Number, y: Number) -> Number:
    if not common.is_float:
        return x // y
    quotient = common.convert(_quotient(common, x, y))
    return math.copysign(math.floor(quotient), quotient) if math.isfinite(quotient) else quotient


def _truncated_remainder(common: Type, x: Number, y: Number) -> Number:
    if common.is_float:
        return math.fmod(x, y) if y and math.isfinite(x) else math.nan
    return abs(x) % abs(y) * (-1 if x < 0 else 1)


def _python_division(divide: Callable[[Any, Any], Number]) -> Rule:
    def rule(common: Type, x: Number, y: Number) -> Number:
        if y == 0:
            raise UndefinedError("Python does not divide by zero")
        if common.is_float and divide is operator.floordiv and 2 ** (common.precision - 2) < abs(x / y):
            raise UndefinedError(f"{common} is too coarse for the steps of {x} // {y}")
        return divide(x, y)

    return rule


def _shift(shift: Callable[[int, int], int]) -> Rule:
    def rule(common: Type, x: int, count: int) -> int:
        if not 0 <= count < common.width:
            raise UndefinedError(f"a shift of {common} by {count}")
        return shift(x, count)

    return rule


def _power(common: Type, x: Any, y: Any) -> Number:
    """A float's is the double nearest the true power, which no library promises to the bit."""
    if not common.is_float:
        if y < 0:
            raise UndefinedError(f"{x} ** {y} is no integer")
        return pow(x, y, 2**64)
    try:
        return math.pow(x, y)
    except (ValueError, OverflowError) as error:
        raise UndefinedError(f"{x} ** {y} is no finite real number") from error


def _extreme(choose: Callable[[Any, Any], Number]) -> Rule:
    def rule(common: Type, x: Number, y: Number) -> Number:
        if x == y and not is_same(x, y):
            raise UndefinedError("nothing says which of 0.0 and -0.0 is the smaller")
        return math.nan if x != x or y != y else choose(x, y)

    return rule


def _plain(function: Callable[[Any, Any], Number]) -> Rule:
    return lambda _, x, y: function(x, y)


RULES: dict[str, Rule] = {
    "+": _plain(operator.add),
    "-": _plain(operator.sub),
    "*": _plain(operator.mul),
    "/": _quotient,
    "**": _power,
    "&": _plain(operator.and_),
    "|": _plain(operator.or_),
    "^": _plain(operator.xor),
    "<<": _shift(operator.lshift),
    ">>": _shift(operator.rshift),
    "min": _extreme(min),
    "max": _extreme(max),
    **{symbol: _plain(compare) for symbol, compare in COMPARISONS.items()},
}
DIVISIONS: dict[tuple[str, str], Rule] = {
    ("legacy", "//"): _floor_of_quotient,
    ("legacy", "%"): _truncated_remainder,
    ("python", "//"): _python_division(operator.floordiv),
    ("python", "%"): _python_division(operator.mod),
}
