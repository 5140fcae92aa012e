"""Read the DSL's values by the text of their types. Its own functions, such as `size`, would build IR."""

import ast
import math
import re
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

SWIZZLED = re.compile(r"S<(\d+),(\d+),(-?\d+)> o (\d+) o (.*)")
SHRINK = ("arith.andi", "arith.shrui", "arith.divui", "arith.remui")
RUN_TIME = re.compile(r"\?(?:\{.*?\})?")


@dataclass(frozen=True)
class Layout:
    shape: Any  # nested tuples, with None for a number that is known only at run time
    stride: Any
    swizzle: tuple[int, ...] = (0, 0, 0)
    offset: int = 0

    @property
    def is_static(self) -> bool:
        return None not in leaves((self.shape, self.stride))

    @cached_property
    def size(self) -> int:
        return math.prod(leaves(self.shape))

    @property
    def modes(self) -> list["Layout"]:
        return list(map(Layout, self.shape, self.stride)) if isinstance(self.shape, tuple) else [self]

    @cached_property
    def pairs(self) -> list[tuple[Any, Any]]:
        return list(zip(leaves(self.shape), leaves(self.stride), strict=True))

    def at(self, index: int) -> int:
        total = 0
        for extent, stride in self.pairs:
            index, digit = divmod(index, extent)
            total += digit * stride
        return self.swizzled(total) if self.swizzle[0] else self.offset + total

    def swizzled(self, plain: int) -> int:
        (bits, base, shift), value = self.swizzle, self.offset + plain
        moved = value & ((1 << bits) - 1) << (base + max(shift, 0))
        return value ^ (moved >> shift if shift > 0 else moved << -shift)


def leaves(nested: Any) -> list[Any]:
    return [leaf for item in nested for leaf in leaves(item)] if isinstance(nested, tuple) else [nested]


def type_text(value: Any) -> str:
    return str(getattr(value, "type", ""))


def layout_of(value: Any) -> Layout | None:
    """Of a layout or a tensor, if its strides are plain numbers."""
    quoted = re.findall(r'"([^"]*:[^"]*)"', type_text(value))
    return parsed_layout(quoted[-1]) if quoted else None


def static_layout_of(value: Any) -> Layout | None:
    layout = layout_of(value)
    return layout if layout and layout.is_static else None


@lru_cache(4096)
def parsed_layout(text: str) -> Layout | None:
    swizzled = SWIZZLED.fullmatch(text)
    plain = RUN_TIME.sub("None", swizzled[5] if swizzled else text)
    if not re.fullmatch(r"[-\d,()None]+:[-\d,()None]+", plain) or "()" in plain:
        return None
    shape, stride = (ast.literal_eval(part.replace(")", ",)")) for part in plain.split(":"))
    if not swizzled:
        return Layout(shape, stride)
    *swizzle, offset = map(int, swizzled.groups()[:4])
    return Layout(shape, stride, tuple(swizzle), offset)


def is_run_time(number: Any) -> bool:
    return hasattr(getattr(number, "value", number), "owner")


def is_unsigned(dtype: Any) -> bool:
    return getattr(dtype, "__name__", "").startswith("Uint")


def maker_of(value: Any) -> str:
    """The name of the operation that made it, or nothing for an argument."""
    return str(getattr(getattr(value.owner, "operation", None), "name", ""))


def constant_text(value: Any) -> str:
    """Such as "0 : i16", or nothing for another value."""
    return str(value.owner.attributes["value"]) if maker_of(value) == "arith.constant" else ""


def may_have_top_bit(number: Any) -> bool:
    """Not after a widening, nor after a mask, a shift or a division by a constant."""
    if not is_run_time(number):
        return bool(number.value >> (number.width - 1))
    maker = maker_of(number.value)
    operands = number.value.owner.operands if maker in SHRINK else ()
    return maker != "arith.extui" and not any(constant_text(one)[:1].isdigit() for one in operands)


def current_block() -> Any:
    from cutlass._mlir import ir

    return ir.InsertionPoint.current.block


def enclosing_operations() -> list[Any]:
    found = [current_block().owner.operation]
    while (parent := found[-1].parent) is not None:
        found.append(parent)
    return found


def is_in_a_kernel() -> bool:
    return any(operation.name == "gpu.module" for operation in enclosing_operations())


def identity_of(number: Any) -> int:
    """The same for every Python object that stands for one value of the IR."""
    from cutlass._mlir import ir

    return ir.Value.__hash__(number if isinstance(number, ir.Value) else number.value)


class Marks:
    """What a tripwire remembers of an object of the user's, for as long as that lives."""

    def __init__(self, key: Callable[[Any], int] = id) -> None:
        self._key, self._marks = key, dict[int, Any]()

    def put(self, marked: Any, mark: Any = True) -> None:
        if mark and (key := self._key(marked)) not in self._marks:
            weakref.finalize(marked, self._marks.pop, key, None)
            self._marks[key] = mark

    def of(self, marked: Any) -> Any:
        return self._marks.get(self._key(marked)) if self._marks else None
