"""A kernel's layouts as tables of plain numbers. They need no compile, only an MLIR context."""

import contextlib
import functools
import re
from collections.abc import Iterator
from typing import Any

import cutlass.cute as cute
from cutlass._mlir import ir
from cutlass.cutlass_dsl import CuTeDSL

tracing_context = functools.cache(ir.Context)  # each new one would load the dialects again


@contextlib.contextmanager
def tracing_for(target: str) -> Iterator[None]:
    """Outside a compile, the DSL checks each operation against its own setting of the target."""
    settings = CuTeDSL._get_dsl().envar
    usual, settings.arch = settings.arch, target
    try:
        with tracing_context(), ir.Location.unknown():
            module = ir.Module.create()
            with ir.InsertionPoint(module.body):
                yield
    finally:
        settings.arch = usual


def read_layouts(kernel: Any, target: str) -> dict[str, tuple[tuple[int, ...], list[int], str]]:
    """For each name: the modes' sizes, the values with the first mode fastest, and the DSL's spelling."""
    tables: dict[str, Any] = {}
    with tracing_for(target):
        for name, layout in kernel.layouts().items():
            if isinstance(layout, cute.ComposedLayout):
                swizzle, layout = str(layout.inner), layout.outer
                width, base, shift = map(int, re.findall(r"\d+", swizzle))  # 4.3 offers them only as text
                moved = [byte ^ byte >> shift & (1 << width) - 1 << base for byte in range(0, 2048, 16)]
                tables[f"{name} swizzle"] = ((len(moved),), moved, swizzle)
            tables[name] = held_coordinates(layout) if isinstance(layout, list) else layout_table(layout)
    return tables


def layout_table(layout: Any) -> tuple[tuple[int, ...], list[int], str]:
    shape, stride = layout.shape, layout.stride
    modes = map(layout_offsets, shape, stride) if isinstance(shape, tuple) else [range(shape)]
    return tuple(map(len, modes)), layout_offsets(shape, stride), str(layout)


@functools.lru_cache(maxsize=256)
def layout_offsets(shape: Any, stride: Any) -> list[int]:
    if not isinstance(shape, tuple):
        return [index * stride for index in range(shape)]
    offsets = [0]
    for mode in map(layout_offsets, shape, stride):
        offsets = [inner + outer for outer in mode for inner in offsets]
    return offsets


def held_coordinates(threads: list[Any]) -> tuple[tuple[int, ...], list[int], str]:
    """As [thread, value, 2], from each thread's own tensor of coordinates."""
    # Reading an element is slow, and tensors of one layout differ only in where they start.
    read = {str(x.layout): x for x in threads}
    read = {spelling: [x[value] for value in range(cute.size(x))] for spelling, x in read.items()}
    held = [(x[0], read[str(x.layout)]) for x in threads]
    count = len(held[0][1])
    table = [at[i] + like[v][i] - like[0][i] for i in (0, 1) for v in range(count) for at, like in held]
    return (len(threads), count, 2), table, ""
