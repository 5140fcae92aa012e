"""A kernel's layouts as tables of plain numbers. They need no compile, only an MLIR context."""

import contextlib
import functools
import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import cutlass.cute as cute
from cutlass._mlir import ir
from cutlass.cutlass_dsl import CuTeDSL

from cutecheck.standalone.leftovers import forget_refused_compile

tracing_context = functools.cache(ir.Context)  # each new one would load the dialects again


class LayoutTable(NamedTuple):
    sizes: tuple[int, ...]  # of the modes
    values: list[int]  # with the first mode fastest
    spelling: str = ""  # as the DSL prints the layout


@contextlib.contextmanager
def tracing_for(target: str) -> Iterator[None]:
    """Outside a compile, the DSL checks each operation against its own setting of the target."""
    forget_refused_compile()
    settings = CuTeDSL._get_dsl().envar
    usual, settings.arch = settings.arch, target
    try:
        with tracing_context(), ir.Location.unknown():
            module = ir.Module.create()
            with ir.InsertionPoint(module.body):
                yield
    finally:
        settings.arch = usual


def read_layouts(kernel: Any, target: str) -> dict[str, LayoutTable]:
    tables = {}
    with tracing_for(target):
        for name, layout in kernel.layouts().items():
            if isinstance(layout, cute.ComposedLayout):
                tables[f"{name} swizzle"] = swizzle_table(str(layout.inner))
                layout = layout.outer
            tables[name] = held_coordinates(layout) if isinstance(layout, list) else layout_table(layout)
    return tables


def swizzle_table(spelling: str) -> LayoutTable:
    """Where each piece of 16 bytes of the first 2 KiB goes. 4.3 offers a swizzle's numbers only as text."""
    width, base, shift = map(int, re.findall(r"\d+", spelling))
    changed_bits = (2**width - 1) << base
    moved = [byte ^ ((byte >> shift) & changed_bits) for byte in range(0, 2048, 16)]
    return LayoutTable((len(moved),), moved, spelling)


def layout_table(layout: Any) -> LayoutTable:
    shape, stride = layout.shape, layout.stride
    modes = zip(shape, stride, strict=True) if isinstance(shape, tuple) else [(shape, stride)]
    sizes = tuple(len(layout_offsets(*mode)) for mode in modes)
    return LayoutTable(sizes, layout_offsets(shape, stride), str(layout))


@functools.lru_cache(maxsize=256)
def layout_offsets(shape: Any, stride: Any) -> list[int]:
    if not isinstance(shape, tuple):
        return [index * stride for index in range(shape)]
    offsets = [0]
    for mode in map(layout_offsets, shape, stride):
        offsets = [inner + outer for outer in mode for inner in offsets]
    return offsets


def held_coordinates(threads: list[Any]) -> LayoutTable:
    """As [thread, value, 2], from each thread's own tensor of coordinates."""
    # Reading an element is slow, and tensors of one layout differ only in where they start.
    steps_of_layout: dict[str, list[tuple[int, int]]] = {}
    held = []
    for tensor in threads:
        spelling, (row, column) = str(tensor.layout), tensor[0]
        if spelling not in steps_of_layout:
            places = (tensor[value] for value in range(cute.size(tensor)))
            steps_of_layout[spelling] = [(place[0] - row, place[1] - column) for place in places]
        held.append([(row + down, column + across) for down, across in steps_of_layout[spelling]])
    count = len(held[0])
    values = [thread[value][axis] for axis in (0, 1) for value in range(count) for thread in held]
    return LayoutTable((len(threads), count, 2), values)


def layout_fault(tables: dict[str, LayoutTable], right: dict[str, Any]) -> str:
    """What is wrong, or nothing."""
    for name, (sizes, values) in right.items():
        got = tables[name]
        if got.sizes != sizes:
            return f"layout {name} {got.spelling} has modes of sizes {got.sizes}; right is {sizes}"
        if wrong := [index for index, value in enumerate(values) if got.values[index] != value]:
            place = tuple(wrong[0] // math.prod(sizes[:mode]) % size for mode, size in enumerate(sizes))
            first = f"at {place}, got {got.values[wrong[0]]}, right is {values[wrong[0]]}"
            return f"layout {name} {got.spelling}: {len(wrong)} of {len(values)} values are wrong; {first}"
    return ""
