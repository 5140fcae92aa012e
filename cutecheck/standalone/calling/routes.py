"""The ways to call a jitted function, and a place for it to write what it saw."""

import ctypes
import tempfile
from collections.abc import Sequence
from typing import Any

import cutlass
import cutlass.cute as cute
from cutlass.cute.runtime import make_ptr

SLOTS = 512
UNWRITTEN_SLOT = -0x7BADC0DE


class Slots:
    """64-bit words on the CPU."""

    def __init__(self) -> None:
        self.words = (ctypes.c_int64 * SLOTS)(*[UNWRITTEN_SLOT] * SLOTS)
        self.pointer = make_ptr(cutlass.Int64, ctypes.addressof(self.words))

    def written(self) -> list[int]:
        return self.words[: self.words[:].index(UNWRITTEN_SLOT)]


def fill_slots(slots: cute.Pointer, values: Sequence[Any]) -> None:
    mSlots = cute.make_tensor(slots, SLOTS)
    for place, value in enumerate(values):
        mSlots[place] = cutlass.Int64(value)


def routed(route: str, function: Any, *examples: Any, **named: Any) -> Any:
    """`route` is "direct", "compiled", "reloaded", "ffi" or "ffi-reloaded"."""
    if route == "direct":
        return function
    is_ffi = route.startswith("ffi")
    compiled = cute.compile(function, *examples, **named, options="--enable-tvm-ffi" if is_ffi else "")
    if not route.endswith("reloaded"):
        return compiled
    with tempfile.TemporaryDirectory() as folder:
        if is_ffi:
            compiled.export_to_c(f"{folder}/exported.o", "exported")
            return cute.runtime.load_module(f"{folder}/exported.o", enable_tvm_ffi=True)["exported"]
        compiled.export_to_c(folder, "exported", "exported")
        return cute.runtime.load_module(f"{folder}/exported.o")["exported"]
