"""Call a function again after one thing has changed. The DSL's own cache must never run the old code."""

import importlib.util
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import cutlass
import cutlass.cute as cute

from cutecheck.standalone.calling.routes import Slots, fill_slots, routed
from cutecheck.standalone.calling.views import described_tensor

CHANGING = SimpleNamespace(value=0)
CHANGING_SOURCE = """
import ctypes
import cutlass
import cutlass.cute as cute

@cute.jit
def helper():
    return {helper}

@cute.jit
def changing(slots: cute.Pointer):
    cute.make_tensor(slots, 1)[0] = cutlass.Int64({body}) + helper()

if __name__ == "__main__":
    word = ctypes.c_int64()
    changing(cute.runtime.make_ptr(cutlass.Int64, ctypes.addressof(word)))
    print(word.value)
"""


@cute.jit
def give_constant(slots: cute.Pointer, value: cutlass.Constexpr) -> None:
    fill_slots(slots, [value])


@cute.jit
def give_global(slots: cute.Pointer) -> None:
    fill_slots(slots, [CHANGING.value])


@cute.jit
def give_result(slots: cute.Pointer, source: cutlass.Constexpr) -> None:
    fill_slots(slots, [source()])


@cute.jit
def give_extent(slots: cute.Pointer, tensor: cute.Tensor) -> None:
    fill_slots(slots, [tensor.shape[0]])


@cute.jit
def give_width(slots: cute.Pointer, tensor: cute.Tensor) -> None:
    fill_slots(slots, [tensor.element_type.width])


@cute.jit
def give_alignment(slots: cute.Pointer, tensor: cute.Tensor) -> None:
    fill_slots(slots, [tensor.iterator.alignment])


class Holder:
    value = 0

    @cute.jit
    def __call__(self, slots: cute.Pointer) -> None:
        fill_slots(slots, [self.value])


def closed_over(value: int) -> Any:
    @cute.jit
    def give_closure(slots: cute.Pointer) -> None:
        fill_slots(slots, [value])

    return give_closure


def imported_anew(path: Path, body: int, helper: int) -> Any:
    """The file keeps its name and its size. Its time moves on, as an edit's would."""
    path.write_text(CHANGING_SOURCE.format(body=f"{body:4}", helper=f"{helper:4}"))
    os.utime(path, (0, 10**9 + 10 * (body + helper)))
    spec: Any = importlib.util.spec_from_file_location("changing", path)
    sys.modules["changing"] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.changing


def with_value(owner: Any, value: int, function: Any) -> tuple[Any]:
    owner.value = value
    return (function,)


def values_after_changes(route: str, change: str, values: list[int]) -> list[int]:
    """What the function gives after each change, which is to the next of the values."""
    holder, seen = Holder(), []
    with tempfile.TemporaryDirectory() as folder:
        changes: dict[str, Callable[[int], tuple[Any, ...]]] = {  # each gives the function and its arguments
            "constant": lambda x: (give_constant, x),
            "global": lambda x: with_value(CHANGING, x, give_global),
            "attribute": lambda x: with_value(holder, x, holder),
            "closure": lambda x: (closed_over(x),),
            "callback": lambda x: (give_result, lambda: x),
            "extent": lambda x: (give_extent, described_tensor((x,))),
            "type": lambda x: (give_width, described_tensor((4,), dtype=f"Int{x}")),
            "alignment": lambda x: (give_alignment, described_tensor((4,), assumed_align=x)),
            "source": lambda x: (imported_anew(Path(folder, "changing.py"), x, 0),),
            "helper": lambda x: (imported_anew(Path(folder, "changing.py"), 0, x),),
        }
        for value in values:
            slots, (function, *arguments) = Slots(), changes[change](value)
            given = [x for x in arguments if route == "direct" or isinstance(x, cute.Tensor)]
            routed(route, function, slots.pointer, *arguments)(slots.pointer, *given)
            seen += slots.written()
    return seen


def values_in_new_processes(edits: list[tuple[int, int]]) -> list[int]:
    """They share a cache on disk. Each runs a script with other numbers in its function and its helper."""
    seen = []
    with tempfile.TemporaryDirectory() as folder:
        script, environment = Path(folder, "changing.py"), {**os.environ, "CUTE_DSL_CACHE_DIR": folder}
        for body, helper in edits:
            script.write_text(CHANGING_SOURCE.format(body=body, helper=helper))
            seen.append(int(subprocess.check_output([sys.executable, script], env=environment)))
    return seen
