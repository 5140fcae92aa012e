"""A class for each scalar type, named as the DSL's, whose values behave as run-time ones must."""

from collections.abc import Callable
from functools import reduce
from typing import Any, ClassVar

from cutecheck.oracle.scalars.operators import binary, is_same, result_type, unary
from cutecheck.oracle.scalars.types import TYPES, Number, Type, UndefinedError, literal_type

CLASSES: dict[str, type["Numeric"]] = {}


def _operator(symbol: str, reflected: bool = False) -> Callable[["Numeric", Any], Any]:
    def method(self: "Numeric", other: Any) -> Any:
        if not isinstance(other, Numeric | int | float):
            return NotImplemented
        return _apply(symbol, other, self) if reflected else _apply(symbol, self, other)

    return method


class Numeric:
    scalar_type: ClassVar[Type]
    width: ClassVar[int]
    value: Number

    def __init_subclass__(cls) -> None:
        cls.scalar_type = TYPES[cls.__name__]
        cls.width = cls.scalar_type.width
        CLASSES[cls.__name__] = cls

    def __init__(self, source: "Numeric | Number") -> None:
        self.value = self.scalar_type.convert(source.value if isinstance(source, Numeric) else source)

    def __repr__(self) -> str:
        return f"{self.scalar_type}({bool(self.value) if self.width == 1 else self.value!r})"

    @property
    def dtype(self) -> type["Numeric"]:
        return type(self)

    def to(self, dtype: type["Numeric"]) -> "Numeric":
        return dtype(self)

    def is_same(self, other: "Numeric") -> bool:
        """In type and value, where `==` would promote."""
        return type(self) is type(other) and is_same(self.value, other.value)

    def __bool__(self) -> bool:
        return self.value != 0

    def __index__(self) -> int:
        if isinstance(self.value, float):
            raise TypeError(f"{self!r} is no index")
        return self.value

    def __neg__(self) -> "Numeric":
        return type(self)(unary("-", self.scalar_type, self.value))

    def __invert__(self) -> "Numeric":
        return type(self)(unary("~", self.scalar_type, self.value))

    def __abs__(self) -> "Numeric":
        return type(self)(unary("abs", self.scalar_type, self.value))

    __add__, __radd__ = _operator("+"), _operator("+", reflected=True)
    __sub__, __rsub__ = _operator("-"), _operator("-", reflected=True)
    __mul__, __rmul__ = _operator("*"), _operator("*", reflected=True)
    __truediv__, __rtruediv__ = _operator("/"), _operator("/", reflected=True)
    __floordiv__, __rfloordiv__ = _operator("//"), _operator("//", reflected=True)
    __mod__, __rmod__ = _operator("%"), _operator("%", reflected=True)
    __pow__, __rpow__ = _operator("**"), _operator("**", reflected=True)
    __and__, __rand__ = _operator("&"), _operator("&", reflected=True)
    __or__, __ror__ = _operator("|"), _operator("|", reflected=True)
    __xor__, __rxor__ = _operator("^"), _operator("^", reflected=True)
    __lshift__, __rlshift__ = _operator("<<"), _operator("<<", reflected=True)
    __rshift__, __rrshift__ = _operator(">>"), _operator(">>", reflected=True)
    __eq__, __ne__ = _operator("=="), _operator("!=")
    __lt__, __le__ = _operator("<"), _operator("<=")
    __gt__, __ge__ = _operator(">"), _operator(">=")


class Boolean(Numeric): ...


class Int8(Numeric): ...


class Int16(Numeric): ...


class Int32(Numeric): ...


class Int64(Numeric): ...


class Uint8(Numeric): ...


class Uint16(Numeric): ...


class Uint32(Numeric): ...


class Uint64(Numeric): ...


class Float16(Numeric): ...


class BFloat16(Numeric): ...


class Float32(Numeric): ...


class Float64(Numeric): ...


def as_numeric(operand: Numeric | Number) -> Numeric:
    return operand if isinstance(operand, Numeric) else CLASSES[literal_type(operand).name](operand)


def minimum(*operands: Any) -> Any:
    """The builtin `min` in jitted code. Unlike Python's, it promotes."""
    return _extreme_of("min", min, operands)


def maximum(*operands: Any) -> Any:
    return _extreme_of("max", max, operands)


def _extreme_of(symbol: str, builtin: Callable[..., Any], operands: tuple[Any, ...]) -> Any:
    operands = tuple(operands[0]) if len(operands) == 1 else operands
    if not any(isinstance(operand, Numeric) for operand in operands):
        return builtin(operands)
    return reduce(lambda a, b: _apply(symbol, a, b), operands)


def _apply(symbol: str, left: Numeric | Number, right: Numeric | Number) -> Numeric:
    a, b = as_numeric(left), as_numeric(right)
    result = result_type(symbol, a.scalar_type, b.scalar_type)
    if symbol == "**" and result.is_float:
        raise UndefinedError("a float's power is not known to the bit")
    return CLASSES[result.name](binary(symbol, a.scalar_type, a.value, b.scalar_type, b.value))
