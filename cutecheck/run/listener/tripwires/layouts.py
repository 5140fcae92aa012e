"""Tripwires on the layout algebra. Where all is static, the result is held against the definition.

What the DSL makes of a swizzled tensor may have a broken type, whose printing crashes. So it is never read.
"""

import itertools
from functools import lru_cache
from typing import Any

from cutecheck.run.listener.tripwires.reading import (
    Layout,
    is_run_time,
    layout_of,
    leaves,
    static_layout_of,
    type_text,
)
from cutecheck.run.listener.tripwires.watching import Call, Wires

WIRES = Wires()
MOST_INDICES = 256  # of a layout that are compared


def _indices(size: int) -> range:
    """An odd step, or a layout of powers of two would show only some of its modes."""
    return range(0, size, size // MOST_INDICES | 1)


def _plain_layout_of(value: Any) -> Layout | None:
    layout = static_layout_of(value)
    return layout if layout and not layout.swizzle[0] else None


def _composition_fault(call: Call) -> str:
    a, b = map(_plain_layout_of, call.args[:2])
    result = static_layout_of(call.result) if a and b else None
    return _why_not_composed(a, b, result) if result else ""


@lru_cache(1024)
def _why_not_composed(a: Layout, b: Layout, result: Layout) -> str:
    def differs(indices: Any) -> bool:  # past its size, a layout has no one definition
        return any(0 <= (inner := b.at(i)) < a.size and result.at(i) != a.at(inner) for i in indices)

    if result.size != b.size or not differs(_indices(b.size)):
        return ""
    extents = leaves(b.shape)
    steps = itertools.accumulate(extents, lambda step, extent: step * extent, initial=1)
    alone = [step * i for step, extent in zip(steps, extents, strict=False) for i in _indices(extent)]
    return "stride" if differs(alone) else "carry"


@WIRES.on("composition_indivisible_stride_wrong", "cutlass.cute:composition")
def _a_mode_is_wrong(call: Call) -> bool:
    return _composition_fault(call) == "stride"


@WIRES.on("composition_carry_wrong", "cutlass.cute:composition")
def _a_sum_of_modes_is_wrong(call: Call) -> bool:
    return _composition_fault(call) == "carry"


def _sliced(source: Any, coordinate: Any) -> tuple[Layout, Layout, int] | None:
    """A static swizzled layout, the modes that the coordinate keeps, and the offset of the others."""
    whole = static_layout_of(source) if type_text(source).startswith("!cute.composed") else None
    if not whole or not all(leaf is None or isinstance(leaf, int) for leaf in leaves(coordinate)):
        return None
    parts = _parts(Layout(whole.shape, whole.stride), coordinate)
    if any(index is not None and not 0 <= index < mode.size for mode, index in parts):
        return None
    kept = [mode for mode, index in parts if index is None]
    fixed = sum(mode.at(index) for mode, index in parts if index is not None)
    return whole, Layout(tuple(mode.shape for mode in kept), tuple(mode.stride for mode in kept)), fixed


def _parts(layout: Layout, coordinate: Any) -> list[tuple[Layout, Any]]:
    if not isinstance(coordinate, tuple):
        return [(layout, coordinate)]
    return [part for pair in zip(layout.modes, coordinate, strict=False) for part in _parts(*pair)]


@WIRES.on("swizzled_slice_wrong", "cutlass.cute:slice_", through=("cutlass.cute.core",))
def _slice_differs(call: Call) -> bool:
    sliced = _sliced(*call.args[:2])
    result = static_layout_of(call.result) if sliced else None
    return bool(sliced and result and _steps_differ(*sliced, result))


@lru_cache(1024)
def _steps_differ(whole: Layout, kept: Layout, fixed: int, result: Layout) -> bool:
    """From its first element on, since a slice may leave out that one's offset."""
    start = whole.swizzled(fixed) - result.at(0)
    indices = _indices(kept.size) if kept.size == result.size else ()
    return any(start + result.at(i) != whole.swizzled(fixed + kept.at(i)) for i in indices)


@WIRES.on("swizzled_slice_offset_twice", "cutlass.cute:slice_and_offset")
def _offset_is_in_both(call: Call) -> bool:
    sliced, (part, offset) = _sliced(call.args[1], call.args[0]), call.result
    result = static_layout_of(part) if sliced and isinstance(offset, int) else None
    return bool(sliced and result and offset and result.at(0) == sliced[0].swizzled(sliced[2]))


@WIRES.on("swizzled_counting_tensor_ignores_index", "cutlass.cute:make_tensor")
def _swizzled_tensor_of_integers(call: Call) -> bool:
    layout = layout_of(call.args[1]) if isinstance(call.args[0], int) else None
    return bool(layout and layout.swizzle[0])


@WIRES.on("recast_without_unit_stride_loses_bytes", "cutlass.cute:recast_tensor")
def _narrower_but_no_longer(call: Call) -> bool:
    source = _plain_layout_of(call.args[0])
    result = static_layout_of(call.result) if source else None
    if not source or not result or source.size != result.size or 1 in leaves(source.stride):
        return False
    old, new = call.args[0].element_type, call.args[1]
    return bool(new.__name__ != "Boolean" and new.width < old.width)


@WIRES.on(
    "domain_offset_int32_overflows",
    "cutlass.cute:domain_offset",
    harm="the coordinate times its stride reaches 2**31",
)
def _span_beyond_32_bits(call: Call) -> bool:
    coordinate, layout = call.args[0], layout_of(call.args[1])
    for mode, index in _parts(layout, coordinate) if layout else ():
        is_narrow = is_run_time(index) and type_text(getattr(index, "value", index)) == "i32"
        if is_narrow and mode.is_static and sum((n - 1) * abs(stride) for n, stride in mode.pairs) >= 2**31:
            return True
    return False


@WIRES.on("epilogue_tile_does_not_divide", "cutlass.utils.blackwell_helpers:compute_epilogue_tile_shape")
def _epilogue_tile_leaves_a_rest(call: Call) -> bool:
    layout, columns = static_layout_of(call.result[1]), call.args[0][1]
    return bool(layout and isinstance(columns, int) and columns % layout.size)


@WIRES.on(
    "negative_stride_stays_static",
    "cutlass.cute.runtime:_Tensor.mark_layout_dynamic",
    harm="the compiled function is given a tensor with another stride",
)
def _negative_stride(call: Call) -> bool:
    return any(stride < 0 for stride in call.args[0].stride)


@WIRES.on("torch_leading_dim_of_extent_one", "cutlass.torch:get_leading_dim", through=("cutlass.torch",))
def _leading_mode_of_one(call: Call) -> bool:
    tensor = call.args[0]
    contiguous = [mode for mode, stride in enumerate(tensor.stride()) if stride == 1 < tensor.shape[mode]]
    return bool(contiguous) and call.result not in contiguous
