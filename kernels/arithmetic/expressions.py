"""Many expressions in one function, for the host or for any GPU. A call or a thread works on one record.

A record holds every run-time operand and result, each at its own offset.
"""

import functools
import importlib.util
import itertools
import re
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import cutlass
import cutlass.cute as cute

MODULE = """from cutlass import {names}
import cutlass
import cutlass.cute as cute


@cute.jit
def expression(a, b=None, c=None):
    {body}
"""
TYPE_NAMES = (
    "Boolean, Int8, Int16, Int32, Int64, Uint8, Uint16, Uint32, Uint64, Float16, BFloat16, Float32, Float64"
)
MODULE_NUMBERS = itertools.count()


class Loaded(NamedTuple):
    form: str  # run-time, or as it comes out of a tensor: one made of a pointer, or one in registers
    dtype: str
    shape: Any  # of a TensorSSA, or None
    offset: int


class Step(NamedTuple):
    source: str
    arguments: tuple[Any, ...]  # each a Loaded, a type's name and a constant, or None and a Python number
    offset: int  # of the result
    room: int  # for how many elements


class Traced(NamedTuple):
    """What tracing tells of a result."""

    dtype: str = ""
    shape: Any = None
    folded: Any = None  # its value, if no code computes it
    error: str = ""


@functools.cache
def module_folder() -> Any:
    return tempfile.TemporaryDirectory(prefix="expressions-")


@functools.cache
def jitted(source: str) -> Any:
    """The DSL rewrites `and`, `min` and their kin only in a decorated function, read from a file."""
    body = f"{source}\n    return a" if re.match(r"a [^\w\s=!]*(?<! [<>])= ", source) else f"return {source}"
    path = Path(module_folder().name, f"expression_{next(MODULE_NUMBERS)}.py")
    path.write_text(MODULE.format(names=TYPE_NAMES, body=body))
    spec: Any = importlib.util.spec_from_file_location(path.stem, path)
    module = sys.modules[path.stem] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.expression


class Record:
    """A Boolean lies in memory as an Int8."""

    def __init__(self, start: Any) -> None:
        self.start = start
        self.views = {name: cute.make_tensor(self.pointer(name, 0), 2**24) for name in TYPE_NAMES.split(", ")}
        self.load = functools.cache(self.load_anew)

    def pointer(self, dtype: str, offset: int) -> Any:
        stored = getattr(cutlass, dtype.replace("Boolean", "Int8"))
        return cute.recast_ptr(self.start + offset, dtype=stored)

    def load_anew(self, form: str, name: str, shape: Any, offset: int) -> Any:
        view, dtype = self.views[name], getattr(cutlass, name)
        if shape is None:
            value = view[offset * 8 // view.element_type.width]
        else:
            value = cute.make_tensor(self.pointer(name, offset), cute.make_layout(shape)).load()
        if form == "pointed-to":
            return value
        # A pointer forgets that its elements are unsigned.
        value = value != cutlass.Int8(0) if name == "Boolean" else value.to(dtype)
        if form == "register":
            registers = cute.make_rmem_tensor(shape or 1, dtype)
            registers.store(value) if shape else registers.fill(value)
            return registers.load() if shape else registers[0]
        return value

    def store(self, value: Any, offset: int, position: int) -> None:
        view = self.views[type(value).__name__]
        view[offset * 8 // view.element_type.width + position] = value.to(view.element_type)

    def argument(self, given: Any) -> Any:
        if isinstance(given, Loaded):
            return self.load(*given)
        name, number = given
        return getattr(cutlass, name)(number) if name else number

    def evaluate(self, step: Step) -> Traced:
        result = jitted(step.source)(*map(self.argument, step.arguments))
        if isinstance(result, cute.TensorSSA):
            if result.type.element_type != result.dtype.mlir_type:
                raise TypeError(f"a TensorSSA of {result.dtype} holds {result.type.element_type}")
            for position in range(min(cute.size(result.shape), step.room)):
                self.store(result[position], step.offset, position)
            return Traced(result.dtype.__name__, result.shape)
        if isinstance(result, bool):
            return Traced("Boolean", folded=result)
        if not isinstance(result, cutlass.Numeric):
            raise TypeError(f"the result is a bare {type(result).__name__}")
        if isinstance(result.value, int | float):
            return Traced(type(result).__name__, folded=result.value)
        self.store(result, step.offset, 0)
        return Traced(type(result).__name__)


@dataclass(frozen=True)
class Expressions:
    steps: tuple[Step, ...] = field(repr=False)  # the DSL names a kernel by its repr, and refuses a `*`
    record_bytes: int
    traced: list[Traced] = field(default_factory=list, repr=False, compare=False)  # after a compile

    def trace(self, memory: Any, row: Any) -> None:
        record = Record((memory + row * self.record_bytes).align(16))
        for step in self.steps:
            try:
                self.traced.append(record.evaluate(step))
            except Exception as error:
                words = re.sub(r"\x1b\[[\d;]*m", "", f"{type(error).__name__}: {error}").split()
                self.traced.append(Traced(error=" ".join(words)[:300]))

    @cute.jit
    def on_host(self, memory: cute.Pointer, row: cutlass.Int32) -> None:
        self.trace(memory, row)

    @cute.jit
    def __call__(self, memory: cute.Pointer, rows: cutlass.Int32) -> None:
        self.kernel(memory).launch(grid=(rows, 1, 1), block=(1, 1, 1))

    @cute.kernel
    def kernel(self, memory: cute.Pointer) -> None:
        self.trace(memory, cute.arch.block_idx()[0])
