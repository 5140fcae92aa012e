"""The language's rules on many rows of operands at once, for scalars, constants and TensorSSA values."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

import numpy as np

from cutecheck.oracle.scalars import operators, shapes
from cutecheck.oracle.scalars.types import BOOLEAN, INT64, TYPES, Number, Type, UndefinedError, promoted

REDUCTIONS = {"ADD": "+", "MUL": "*", "MIN": "min", "MAX": "max"}


@dataclass(frozen=True)
class Column:
    type: Type
    values: np.ndarray  # of objects, [row, element]: Python numbers, and None where there is no right one
    shape: Any = None  # of a TensorSSA
    is_constant: bool = False  # then a float stays a double


def each_element(function: Callable[..., Any], *columns: Column) -> np.ndarray:
    def guarded(*numbers: Any) -> Any:
        try:
            return None if None in numbers else function(*numbers)
        except UndefinedError:
            return None

    with np.errstate(all="ignore"):
        if len(columns) == 1:
            return _once_for_each_object(guarded, columns[0].values)
        return np.frompyfunc(guarded, len(columns), 1)(*(column.values for column in columns))


def _once_for_each_object(function: Callable[[Any], Any], values: np.ndarray) -> np.ndarray:
    """An operand repeats a few numbers. Equality would not tell the zeros apart, or 1 from 1.0."""
    numbers = values.ravel().tolist()
    keys = list(map(id, numbers))
    results = {key: function(number) for key, number in dict(zip(keys, numbers, strict=True)).items()}
    return np.fromiter(map(results.get, keys), object, len(keys)).reshape(values.shape)


class Language:
    """A method for each thing that an expression can do. It raises TypeError on the wrong types."""

    def __init__(self, division: operators.Division = "legacy") -> None:
        self.division = division

    def promoted(self, a: Type, b: Type) -> Type:
        return promoted(a, b)

    def to(self, a: Column, target: Type) -> Column:
        if a.type is target:
            return a
        convert = float if a.is_constant and target.is_float else target.convert
        return replace(a, type=target, values=each_element(convert, a))

    def emitted(self, a: Column) -> Column:
        """A constant as run-time code sees it."""
        return Column(a.type, each_element(a.type.convert, a), a.shape) if a.is_constant else a

    def binary(self, symbol: str, a: Column, b: Column) -> Column:
        common = self.promoted(a.type, b.type)
        return self.apply(symbol, *self.broadcast(self.to(a, common), self.to(b, common)))

    def apply(self, symbol: str, a: Column, b: Column) -> Column:
        """Both have one type and one shape."""
        result = operators.result_type(symbol, a.type, b.type)
        if a.is_constant and b.is_constant:
            return Column(result, each_element(partial(_folded, symbol, a.type, result), a, b), None, True)
        if a.shape and symbol in ("min", "max"):
            result = a.type
        rule = operators.rule_of(symbol, self.division)
        values = each_element(lambda x, y: result.convert(rule(a.type, x, y)), *map(self.emitted, (a, b)))
        return Column(result, values, a.shape or b.shape)

    def unary(self, symbol: str, a: Column) -> Column:
        if a.is_constant and symbol == "-":
            a = replace(a, values=each_element(lambda x: x if a.type.is_float else -_c_integer(-x), a))
        return replace(a, values=each_element(partial(operators.unary, symbol, a.type), a))

    def extreme(self, symbol: str, columns: Sequence[Column]) -> Column:
        return reduce(partial(self.binary, symbol), columns)

    def logical(self, word: str, a: Column, b: Column) -> Column:
        return self.select(a, b, a) if word == "and" else self.select(a, a, b)

    def select(self, condition: Column, a: Column, b: Column) -> Column:
        if a.type is not b.type:
            raise TypeError(f"a choice between {a.type} and {b.type}")
        condition, a, b = self.broadcast(condition, a, b)
        is_folded = condition.is_constant and a.is_constant and b.is_constant
        choices = (a, b) if is_folded else map(self.emitted, (a, b))
        values = each_element(lambda truth, x, y: x if truth else y, condition, *choices)
        return Column(a.type, values, condition.shape or a.shape or b.shape, is_folded)

    def truth(self, a: Column) -> Column:
        return replace(a, type=BOOLEAN, values=each_element(BOOLEAN.convert, a))

    def bitcast(self, a: Column, target: Type) -> Column:
        """A NaN's bits are not kept."""
        rows = []
        for row in self.emitted(a).values.tolist():
            numbers = np.array(row, a.type.storage).view(target.storage).astype(object).tolist()
            rows.append([None] * len(numbers) if any(x != x for x in row) else numbers)
        shape = a.shape if target is a.type or not a.shape else (len(rows[0]),)
        return Column(target, np.array(rows, object), shape)

    def broadcast(self, *columns: Column) -> Sequence[Column]:
        if not (own := [column.shape for column in columns if column.shape]):
            return columns
        shape = reduce(shapes.common_shape, own)
        return [self.broadcast_to(column, shape) if column.shape else column for column in columns]

    def broadcast_to(self, a: Column, shape: Any) -> Column:
        return Column(a.type, a.values[:, shapes.broadcast_positions(a.shape, shape)], shape)

    def index(self, a: Column, coordinate: Any) -> Column:
        if isinstance(coordinate, Column):
            return Column(a.type, np.take_along_axis(a.values, coordinate.values.astype(int), axis=1))
        positions, shape = shapes.sliced(a.shape, coordinate)
        return Column(a.type, a.values[:, positions], shape)

    def reduce(self, a: Column, kind: str, start: Column, profile: Any) -> Column:
        """The order is open, so a float's sums and products must be exact in any."""
        groups, shape = shapes.reduced(a.shape, profile)
        total = self.emitted(self.to(start, a.type))
        for positions in groups.T:
            total = self.apply(REDUCTIONS[kind], total, Column(a.type, a.values[:, positions]))
        return replace(total, shape=shape)


def _folded(symbol: str, common: Type, result: Type, x: Any, y: Any) -> Number:
    """Python works it out, so what Python refuses has no value."""
    if symbol == "/" and y == 0:
        raise UndefinedError("Python does not divide by zero")
    if symbol in ("min", "max") and common.is_float and (math.isnan(x) or math.isnan(y)):
        raise UndefinedError("Python's min and max depend on the order here")
    if symbol == "**" and not common.is_float and (y < 0 or (abs(x) > 1 and y > 64)):
        raise UndefinedError("the power is no C integer")
    if symbol == "/" or (symbol == "**" and not common.is_float):
        exact = x / y if symbol == "/" else x**y
    else:
        exact = operators.rule_of(symbol, "python")(common, x, y)
    return float(exact) if result.is_float else result.convert(_c_integer(exact))


def _c_integer(number: Number) -> Number:
    if not INT64.lowest <= number <= TYPES["Uint64"].largest:
        raise UndefinedError("a constant that needs more than 64 bits is refused")
    return number
