"""Compile many programs together, and run each on its rows of inputs: on the host, or a thread for each row.

A program is source that defines `program`, which takes scalars of annotated types and returns a tuple.
"""

import contextlib
import ctypes
import importlib.util
import inspect
import re
import shlex
import signal
import struct
import sys
import tempfile
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cutlass
import cutlass.cute as cute
from cutlass.cute.runtime import make_ptr

from cutecheck.standalone.libgcc import offer_libgcc

PROGRAM_IMPORTS = """\
import contextlib, dataclasses, functools, types, typing
import cutlass, cutlass.cute as cute
from cutlass import Boolean, Int8, Int16, Int32, Int64, Uint8, Uint16, Uint32, Uint64
from cutlass import BFloat16, Float16, Float32, Float64
"""
STRUCT_CODES = {
    **{"Int8": "b", "Int16": "h", "Int32": "i", "Int64": "q"},
    **{"Uint8": "B", "Uint16": "H", "Uint32": "I", "Uint64": "Q"},
    **{"Boolean": "?", "Float16": "e", "BFloat16": "f", "Float32": "f", "Float64": "d"},
}
PROGRAM_WORDS = 64  # of 8 bytes, for one row of one program: its inputs, then its results
HOST_SECONDS, GPU_SECONDS = 2, 15


def run_programs(programs: Any, target: str = "", launch: bool = True, load: Any = None) -> list[Any]:
    """For each (source, rows): a tuple such as ("Int8(-3)", "Float32(0.5)") for each row, or why it has none.

    With a `target` they run in a kernel. Without `launch` they are only compiled, and have no tuples.
    `load` makes a function of the code and the PTX, if they are for another card.
    """
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as imports:
        functions = [imports.enter_context(imported_program(source, folder)) for source, _ in programs]
        batch = ProgramBatch(functions, max(len(rows) for _, rows in programs))
        dumping = f" --keep-ptx --dump-dir {shlex.quote(folder)}" if load else ""
        compiled = batch.compile(target and f"--gpu-arch {target}{dumping}")
        compiled = load(compiled, next(Path(folder).glob("*.ptx")).read_text()) if load else compiled
    memory = bytearray(b"\xa5" * 8 * PROGRAM_WORDS * len(programs) * batch.rows)
    for index, (_, rows) in enumerate(programs):
        for row in range(batch.rows):
            for slot, number in enumerate(rows[row % len(rows)]):
                start = 8 * (batch.first_word(row, index) + slot)
                memory[start : start + 8] = word_of_number(batch.parameters[index][slot], number)
    if launch:
        memory = launch_programs(compiled, memory) if target else call_programs(compiled, memory, batch.rows)
    return [
        batch.refusals.get(index) or [batch.results(memory, row, index) for row in range(len(rows) * launch)]
        for index, (_, rows) in enumerate(programs)
    ]


@contextlib.contextmanager
def imported_program(source: str, folder: str) -> Iterator[Any]:
    """The DSL reads a function's text from its file."""
    path = Path(folder, f"program_{uuid.uuid4().hex}.py")
    path.write_text(PROGRAM_IMPORTS + source, encoding="utf-8")
    spec: Any = importlib.util.spec_from_file_location(path.stem, path)
    sys.modules[path.stem] = module = importlib.util.module_from_spec(spec)
    try:
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
        yield module.program
    finally:
        del sys.modules[path.stem]


class ProgramBatch:
    def __init__(self, functions: list[Any], rows: int) -> None:
        self.functions, self.rows = functions, rows
        self.parameters = [
            [parameter.annotation.__name__ for parameter in inspect.signature(function).parameters.values()]
            for function in functions
        ]
        self.result_types: dict[int, list[str]] = {}
        self.refusals: dict[int, str] = {}

    def first_word(self, row: Any, index: int) -> Any:
        return (row * len(self.functions) + index) * PROGRAM_WORDS

    def compile(self, kernel_options: str) -> Any:
        """A refusal leaves the IR half built. So one trace finds them all, and the next leaves them out."""
        words = make_ptr(cutlass.Int64, 0)
        while True:
            refused = len(self.refusals)
            try:
                if kernel_options:
                    return cute.compile(launch_batch, self, words, options=kernel_options)
                offer_libgcc()
                return cute.compile(call_batch, self, words, 0)
            except Exception:
                if len(self.refusals) == refused:
                    raise

    def trace(self, words: Any, row: Any) -> None:
        start, refused = words + self.first_word(row, 0), len(self.refusals)
        views = {}
        for name in STRUCT_CODES:
            dtype = cutlass.Int8 if name == "Boolean" else getattr(cutlass, name)
            layout = cute.make_layout(self.first_word(1, 0), stride=64 // dtype.width)
            views[name] = cute.make_tensor(cute.recast_ptr(start, dtype=dtype), layout)
        for index in sorted(set(range(len(self.functions))) - set(self.refusals)):
            try:
                self.trace_one(index, views)
            except Exception as error:
                message = re.sub(r"\x1b\[[\d;]*m", "", f"{type(error).__name__}: {error}")
                self.refusals[index] = "refused: " + " ".join(message.split())[:600]
        if len(self.refusals) > refused:
            raise RuntimeError("a program was refused")

    def trace_one(self, index: int, views: dict[str, Any]) -> None:
        first, parameters = self.first_word(0, index), self.parameters[index]
        inputs = [getattr(cutlass, name)(views[name][slot]) for slot, name in enumerate(parameters, first)]
        results = [cutlass.cutlass_dsl.as_numeric(result) for result in self.functions[index](*inputs)]
        if len(inputs) + len(results) > PROGRAM_WORDS:
            raise ValueError(f"a program may have {PROGRAM_WORDS} inputs and results in all")
        self.result_types[index] = [result.dtype.__name__ for result in results]
        for slot, result in enumerate(results, first + len(inputs)):
            is_boolean = result.dtype is cutlass.Boolean
            views[result.dtype.__name__][slot] = cutlass.Int8(result) if is_boolean else result

    def results(self, memory: bytearray, row: int, index: int) -> tuple[str, ...]:
        slots = enumerate(self.result_types[index], self.first_word(row, index) + len(self.parameters[index]))
        return tuple(f"{name}({number_of_word(name, memory[8 * at : 8 * at + 8])})" for at, name in slots)


@cute.jit
def call_batch(batch: cutlass.Constexpr, words: cute.Pointer, row: cutlass.Int32) -> None:
    batch.trace(words, row)


@cute.kernel
def batch_kernel(batch: cutlass.Constexpr, words: cute.Pointer) -> None:
    batch.trace(words, cute.arch.thread_idx()[0])


@cute.jit
def launch_batch(batch: cutlass.Constexpr, words: cute.Pointer) -> None:
    batch_kernel(batch, words).launch(grid=(1, 1, 1), block=(batch.rows, 1, 1))


def call_programs(compiled: Any, memory: bytearray, rows: int) -> bytearray:
    words = make_ptr(cutlass.Int64, ctypes.addressof(ctypes.c_char.from_buffer(memory)))
    with dying_after(HOST_SECONDS):
        for row in range(rows):
            compiled(words, row)
    return memory


def launch_programs(compiled: Any, memory: bytearray) -> bytearray:
    import torch

    buffer = torch.frombuffer(memory, dtype=torch.uint8).cuda()
    with dying_after(GPU_SECONDS):
        compiled(make_ptr(cutlass.Int64, buffer.data_ptr()))
        return bytearray(buffer.cpu().numpy())


@contextlib.contextmanager
def dying_after(cpu_seconds: int) -> Iterator[None]:
    """A loop that never ends kills the process by SIGPROF, which frees the GPU too: waiting for it spins."""
    signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def word_of_number(name: str, number: float) -> bytes:
    """A BFloat16 is the upper half of a Float32."""
    return struct.pack(STRUCT_CODES[name], number)[2 * (name == "BFloat16") :].ljust(8, b"\xa5")


def number_of_word(name: str, word: bytearray) -> Any:
    if name == "Boolean":  # any other byte was never written, and must not pass for True
        return {0: False, 1: True}.get(word[0], word[0])
    return struct.unpack_from(STRUCT_CODES[name], b"\0\0" * (name == "BFloat16") + word)[0]
