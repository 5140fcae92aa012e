"""What a jitted program must give: CPython runs the same source, with the DSL's names bound to plain Python.

>>> interpret("def program(n: Int8): return (sum(range(n)), n + n)", [(100,)])
[('Int32(4950)', 'Int8(-56)')]
"""

import contextlib
import dataclasses
import functools
import inspect
import types
import typing
from collections.abc import Iterable, Sequence
from typing import Any

from cutecheck.oracle.scalars import CLASSES, Numeric, UndefinedError, as_numeric, maximum, minimum
from cutecheck.oracle.scalars.types import Number, promoted

Row = tuple[Number, ...]
MOST_TRIPS = 10_000


def interpret(source: str, rows: Iterable[Row]) -> list[tuple[str, ...]]:
    """The results of `program` for each row. It raises UndefinedError where the language gives none."""
    names = namespace()
    exec(source, names)
    program = names["program"]
    dtypes = [parameter.annotation for parameter in inspect.signature(program).parameters.values()]
    arguments = ([dtype(number) for dtype, number in zip(dtypes, row, strict=True)] for row in rows)
    return [tuple(repr(as_numeric(result)) for result in program(*each)) for each in arguments]


def namespace() -> dict[str, Any]:
    """The names that a program may use unasked."""
    modules = {module.__name__: module for module in (contextlib, dataclasses, functools, types, typing)}
    builtins = {"range": typed_range, "min": minimum, "max": maximum}
    return {"__name__": __name__, "cutlass": CUTLASS, "cute": CUTE, **modules, **builtins, **CLASSES}


def typed_range(*bounds: Any, **hints: Any) -> list[Numeric]:
    """Python's own numbers, in the bounds' promoted type. Hints such as `unroll` change no result."""
    start, stop, step = [*(0,) * (len(bounds) == 1), *bounds, 1][:3]
    if not step or len(numbers := range(start, stop, step)) > MOST_TRIPS:
        raise UndefinedError(f"range{bounds} does not end soon")
    dtype = functools.reduce(promoted, (as_numeric(bound).scalar_type for bound in (start, stop, step)))
    return [CLASSES[dtype.name](number) for number in numbers]


class Vector(tuple[Numeric, ...]):
    """A TensorSSA, as far as carrying one needs."""

    def __add__(self, other: Any) -> "Vector":
        return Vector(value + other for value in self)


class Registers:
    """A tensor of rank 1."""

    def __init__(self, size: int, dtype: type[Numeric]) -> None:
        self.dtype, self.size = dtype, size
        self.values: dict[int, Numeric] = {}

    @property
    def iterator(self) -> "Registers":
        return self

    def fill(self, value: Any) -> None:
        self.values = dict.fromkeys(range(self.size), self.dtype(value))

    def load(self) -> Vector:
        return Vector(self[index] for index in range(self.size))

    def store(self, vector: Vector) -> None:
        self.values = dict(enumerate(vector))

    def get_tensor(self, layout: int) -> "Registers":
        return self

    def __getitem__(self, index: Any) -> Numeric:
        if index.__index__() not in self.values:
            raise UndefinedError(f"element {index} of {self.size} was never written")
        return self.values[index.__index__()]

    def __setitem__(self, index: Any, value: Any) -> None:
        if not 0 <= index.__index__() < self.size:
            raise UndefinedError(f"a tensor of {self.size} has no element {index}")
        self.values[index.__index__()] = self.dtype(value)


class Struct:
    """`cute.struct`, for fields that are ranges of memory. Each instance has memory of its own."""

    class MemRange:
        def __class_getitem__(cls, dtype_and_size: Sequence[Any]) -> Sequence[Any]:
            return dtype_and_size

    def __init__(self, declared: type) -> None:
        self.fields = inspect.get_annotations(declared)

    def __call__(self, base: Registers) -> types.SimpleNamespace:
        ranges = {name: Registers(size, dtype) for name, (dtype, size) in self.fields.items()}
        return types.SimpleNamespace(**ranges)


def _unchanged(value: Any) -> Any:
    return value


CUTLASS = types.SimpleNamespace(
    range=typed_range,
    range_constexpr=range,
    const_expr=_unchanged,
    Constexpr=object,
    **CLASSES,
)
CUTE = types.SimpleNamespace(
    jit=_unchanged,
    make_layout=_unchanged,  # a layout of rank 1 is its size
    size=_unchanged,
    make_rmem_tensor=Registers,
    struct=Struct,
    native_struct=dataclasses.dataclass,
)
