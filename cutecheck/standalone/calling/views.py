"""What a function receives of a tensor: its type, its start, its layout, and what of that is a constant."""

import ast
import re
from typing import Any

import cutlass
import cutlass.cute as cute
from cutlass.cute.runtime import from_dlpack, make_fake_compact_tensor, make_fake_tensor

from cutecheck.standalone.calling.dlpack import DlpackView
from cutecheck.standalone.calling.routes import Slots, fill_slots, routed
from cutecheck.standalone.questions import REFUSED, refused_or

VIEW_START = 2**40  # of every view. Nothing is there, and nothing is read.


def described_tensor(
    shape: Any, strides: Any = None, dtype: str = "Int32", marks: Any = (), start: int = 0, **options: Any
) -> Any:
    """A mark is a method's name and its arguments. With `fake`, a pair is a symbol's width and divisor."""
    if options.pop("fake", False):
        element, options["memspace"] = getattr(cutlass, dtype), cute.AddressSpace.generic
        if strides is None:
            return make_fake_compact_tensor(element, with_symbols(shape), **options)
        return make_fake_tensor(element, with_symbols(shape), with_symbols(strides), **options)
    view = DlpackView(VIEW_START + start, dtype, shape, strides, options.pop("byte_offset", 0))
    tensor = from_dlpack(view, **options)
    for method, *arguments in marks:
        tensor = getattr(tensor, method)(*arguments)
    return tensor


def with_symbols(numbers: Any) -> tuple[Any, ...]:
    makers = {32: cute.sym_int32, 64: cute.sym_int64, None: cute.sym_int}
    return tuple(x if isinstance(x, int) else makers[x[0]](divisibility=x[1]) for x in numbers)


def promised_layout(layout: Any) -> list[Any]:
    """The extents, then the strides: each a constant, or the width and the divisor of a run-time value."""
    promises: list[Any] = []
    for known, details in re.findall(r"(-?\d+)|\?(\{.*?\})?", str(layout.type)):
        divisor = re.search(r"div=(\d+)", details)
        promises.append(
            int(known) if known else (64 if "i64" in details else 32, int(divisor[1]) if divisor else 1)
        )
    return promises


@cute.jit
def take_tensor(slots: cute.Pointer, tensor: cute.Tensor) -> None:
    compiled_for = tensor.element_type.__name__, tensor.iterator.alignment, promised_layout(tensor.layout)
    numbers = [tensor.iterator.toint() - VIEW_START, *tensor.shape, *tensor.stride]
    fill_slots(slots, [len(numbers), *numbers, *repr(compiled_for).encode()])


def tensor_report(slots: Slots) -> Any:
    count, *words = slots.written()
    return ast.literal_eval(bytes(words[count:]).decode()), words[:count]


def tensor_received(route: str, example: dict[str, Any], given: dict[str, Any]) -> Any:
    """The type, alignment and layout that it was compiled for. Then its start, extents and strides."""
    slots = Slots()
    function = routed(route, take_tensor, slots.pointer, described_tensor(**example))
    tensor = described_tensor(**given, enable_tvm_ffi=route.startswith("ffi"))
    if refused_or(lambda: function(slots.pointer, tensor)) == REFUSED:
        return REFUSED
    return tensor_report(slots)


def tensor_made(described: dict[str, Any]) -> Any:
    """Its type, extents, strides and start, as Python sees them. It is not made until it is used."""

    def made() -> Any:
        tensor = described_tensor(**described)
        tensor.__c_pointers__()
        return (
            tensor.element_type.__name__,
            tuple(tensor.shape),
            tuple(tensor.stride),
            tensor.data_ptr - VIEW_START,
        )

    return refused_or(made)


@cute.jit
def take_two_tensors(first: cute.Tensor, second: cute.Tensor) -> None: ...


def shared_symbol_accepts(route: str, extents: tuple[int, int]) -> bool:
    fake = make_fake_compact_tensor(cutlass.Int32, (cute.sym_int(),), memspace=cute.AddressSpace.generic)
    function = routed(route, take_two_tensors, fake, fake)
    tensors = [described_tensor((extent,), enable_tvm_ffi=True) for extent in extents]
    return refused_or(lambda: function(*tensors)) != REFUSED
