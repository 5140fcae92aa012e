"""What a function receives of a tensor: its type, its start, its layout, and what of that is a constant."""

from typing import Any

import cutlass
import cutlass.cute as cute
from cutlass.cute.runtime import from_dlpack, make_fake_compact_tensor, make_fake_tensor

from cutecheck.standalone.calling.dlpack import DlpackView
from cutecheck.standalone.calling.routes import fill_slots

VIEW_START = 2**40  # of every view. Nothing is there, and nothing is read.


@cute.jit
def take_tensor(slots: cute.Pointer, tensor: cute.Tensor) -> None:
    numbers = [*tensor.shape, *tensor.stride]
    fill_slots(slots, [tensor.iterator.toint(), *numbers])


def marked_view(
    shape: Any, strides: Any, marks: Any = (), dtype: str = "Int32", start: int = 0, **options: Any
) -> Any:
    """A mark is the name of a tensor's method, and its arguments."""
    byte_offset = options.pop("byte_offset", 0)
    tensor = from_dlpack(DlpackView(VIEW_START + start, dtype, shape, strides, byte_offset), **options)
    for method, *arguments in marks:
        tensor = getattr(tensor, method)(*arguments)
    return tensor


def symbolic(numbers: Any) -> tuple[Any, ...]:
    """A pair is a symbol's width and divisor."""
    return tuple(x if isinstance(x, int) else cute.sym_int(x[0], divisibility=x[1]) for x in numbers)


def fake_view(shape: Any, strides: Any = None, dtype: str = "Int32", **options: Any) -> Any:
    element, generic = getattr(cutlass, dtype), cute.AddressSpace.generic
    if strides is None:
        return make_fake_compact_tensor(element, symbolic(shape), memspace=generic, **options)
    return make_fake_tensor(element, symbolic(shape), symbolic(strides), memspace=generic, **options)
