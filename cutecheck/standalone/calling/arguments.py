"""What a function receives of scalars and pointers, and which parameter each argument goes to."""

import ctypes
import functools
from typing import Any

import cutlass
import cutlass.cute as cute
from cutlass.cute.runtime import make_ptr

from cutecheck.standalone.calling.routes import Slots, fill_slots, routed
from cutecheck.standalone.questions import REFUSED, refused_or


@cute.jit
def take_scalars(
    slots: cute.Pointer,
    a: cutlass.Boolean,
    b: cutlass.Int64,
    c: cutlass.Uint8,
    d: cutlass.Float64,
    e: cutlass.Int16,
    f: cutlass.Float16,
    g: cutlass.Uint32,
    h: cutlass.Int8,
    i: cutlass.Uint64,
    j: cutlass.BFloat16,
    k: cutlass.Int32,
    m: cutlass.Float32,
    n: cutlass.Uint16,
) -> None:
    """Wide and narrow types alternate, so that a wrong size shifts a neighbour."""
    store_scalars(slots, [a, b, c, d, e, f, g, h, i, j, k, m, n])


@cute.jit
def take_untyped(slots: cute.Pointer, a, b, c) -> None:  # type: ignore[no-untyped-def]  # noqa: ANN001
    store_scalars(slots, [a, b, c])


def store_scalars(slots: cute.Pointer, values: list[Any]) -> None:
    """A float leaves its bits, and an integer its value, which shows whether it has a sign."""
    for place, value in enumerate(values):
        if value.dtype.is_float:
            fill_slots(slots + place, [0])
            cute.make_tensor(cute.recast_ptr(slots + place, dtype=value.dtype), 1)[0] = value
        else:
            fill_slots(slots + place, [value])


@functools.cache
def scalar_taker(route: str, types: tuple[str, ...]) -> Any:
    function = take_scalars if len(types) > 3 else take_untyped
    return routed(route, function, Slots().pointer, *(getattr(cutlass, name)(1) for name in types))


def scalars_received(route: str, is_wrapped: bool, texts: dict[str, str]) -> dict[str, int]:
    """By type. A value is given as Python's own, or in the DSL's type. A float's text may be `nan`."""
    values = [
        float(text) if "Float" in name else bool(int(text)) if name == "Boolean" else int(text)
        for name, text in texts.items()
    ]
    if is_wrapped:
        values = [getattr(cutlass, name)(value) for name, value in zip(texts, values, strict=True)]
    slots = Slots()
    scalar_taker(route, tuple(texts))(slots.pointer, *values)
    return dict(zip(texts, slots.written(), strict=False))


@cute.jit
def take_by_name(
    slots: cute.Pointer,
    a: cutlass.Int32,
    b: cutlass.Int32 = 20,
    c: cutlass.Int64 = 30,
    *,
    d: cutlass.Int32 = 40,
    e: cutlass.Int32 = 50,
) -> None:
    fill_slots(slots, [a, b, c, d, e])


@functools.cache
def name_taker(route: str) -> Any:
    return routed(route, take_by_name, Slots().pointer, 91, 92, 93, d=94, e=95)


def parameters_bound(route: str, positional: tuple[int, ...], named: dict[str, int]) -> Any:
    slots, function = Slots(), name_taker(route)
    return refused_or(lambda: (function(slots.pointer, *positional, **named), slots.written())[1])


@cute.jit
def take_constants(
    first: cutlass.Constexpr, slots: cute.Pointer, a: cutlass.Int32, last: cutlass.Constexpr, b: cutlass.Int32
) -> None:
    fill_slots(slots, [a, b, *repr((first, last)).encode()])


def constants_received(route: str, first: Any, last: Any) -> tuple[list[int], str]:
    """The run-time arguments, and the constants as text. A compiled function is not given those."""
    slots = Slots()
    if route == "direct":
        take_constants(first, slots.pointer, 5, last, 6)
    else:
        routed(route, take_constants, first, slots.pointer, 1, last, 2)(slots.pointer, 5, 6)
    return slots.written()[:2], bytes(slots.written()[2:]).decode()


@cute.jit
def take_pointer(slots: cute.Pointer, pointer: cute.Pointer) -> None:
    space = [cute.AddressSpace.generic, cute.AddressSpace.gmem].index(pointer.memspace)
    fill_slots(slots, [pointer.toint(), pointer.alignment, pointer.dtype.width, space])


def pointer_received(
    route: str, dtype: str, space: str, address: int, alignment: Any, step: int
) -> list[int]:
    """Its address, alignment, width and space (1 is global), after a step on the host. It is never read."""

    def pointer(at: int) -> Any:
        start = make_ptr(getattr(cutlass, dtype), at, cute.AddressSpace[space], assumed_align=alignment)
        return start + step if step > 0 else start - -step if step else start

    slots = Slots()
    routed(route, take_pointer, slots.pointer, pointer(4096))(slots.pointer, pointer(address))
    return slots.written()


def pointer_made(dtype: str, address: int, alignment: Any, from_ctypes: bool) -> Any:
    """The address that it prints."""
    start = ctypes.cast(address, ctypes.POINTER(ctypes.c_char)) if from_ctypes else address
    element = getattr(cutlass, dtype)
    try:
        return int(str(make_ptr(element, start, assumed_align=alignment))[4:22], 16)
    except (AssertionError, ValueError):
        return REFUSED
