"""Evaluate expressions on rows of operands, on the host or on a GPU, and compare the results."""

import ctypes
import itertools
import math
import re
import shlex
import struct
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import cutlass
import cutlass.cute as cute
from cutlass.cute.runtime import make_ptr

from cutecheck.standalone.libgcc import offer_libgcc
from kernels.arithmetic.expressions import TYPE_NAMES, Expressions, Loaded, Step, Traced

KNOWN_WHILE_TRACING = ("constant", "literal")
NARROW_FLOATS = {"Float16": (11, 15), "BFloat16": (8, 127), "Float32": (24, 127)}
STRUCT_CODES = dict(zip(TYPE_NAMES.split(", "), "?bhiqBHIQeHfd", strict=True))


class Given(NamedTuple):
    """An operand, or a result."""

    form: str  # constant, literal, or a form of `Loaded`
    dtype: str
    shape: Any  # of a TensorSSA, or None
    rows: Sequence[Any]  # a number for each row, or a TensorSSA's numbers with the first mode fastest


def element_count(shape: Any) -> int:
    return math.prod(map(element_count, shape)) if isinstance(shape, tuple) else shape or 1


def narrowed_constant(number: Any, dtype: str) -> Any:
    """A folded float is a double until it meets run-time code, which rounds it to nearest even."""
    if dtype not in NARROW_FLOATS or not 0 < abs(number) < math.inf:
        return number
    precision, max_exponent = NARROW_FLOATS[dtype]
    step = 2.0 ** (max(math.frexp(number)[1], 2 - max_exponent) - precision)
    magnitude = round(abs(number) / step) * step
    return math.copysign(magnitude if magnitude < 2.0 ** (max_exponent + 1) else math.inf, number)


class Records:
    """The memory of `Expressions`: a record for each row, in which equal operands share one place."""

    def __init__(self, count: int) -> None:
        self.count, self.record_bytes = count, 0
        self.places: dict[tuple[Any, ...], Loaded] = {}

    def reserve(self, size: int) -> int:
        offset = self.record_bytes
        self.record_bytes += math.ceil(size / 16) * 16
        return offset

    def place(self, operand: Given, rows: Sequence[int]) -> Loaded:
        """Records that are left over repeat the rows."""
        numbers = [operand.rows[row] for row in itertools.islice(itertools.cycle(rows), self.count)]
        numbers = list(itertools.chain(*numbers)) if operand.shape else numbers
        if operand.dtype == "BFloat16":
            numbers = list(memoryview(struct.pack(f"{len(numbers)}f", *numbers)).cast("H")[1::2])
        column = struct.pack(f"{len(numbers)}{STRUCT_CODES[operand.dtype]}", *numbers)
        key = operand.form, operand.dtype, operand.shape, column
        if key not in self.places:
            self.places[key] = Loaded(*key[:3], self.reserve(len(column) // self.count))
        return self.places[key]

    def image(self) -> bytearray:
        memory = bytearray(b"\xa5" * self.count * self.record_bytes)
        for (*_, column), place in self.places.items():
            size = len(column) // self.count
            for byte in range(size):
                memory[place.offset + byte :: self.record_bytes] = column[byte::size]
        return memory

    def results(self, memory: bytearray, step: Step, traced: Traced, rows: int) -> list[Any]:
        if traced.error or traced.folded is not None:
            return [traced.error or narrowed_constant(traced.folded, traced.dtype)] * rows
        read = struct.Struct(f"{min(element_count(traced.shape), step.room)}{STRUCT_CODES[traced.dtype]}")
        found = [read.unpack_from(memory, step.offset + row * self.record_bytes) for row in range(rows)]
        if traced.dtype == "BFloat16":
            found = [tuple(struct.unpack("f", struct.pack("I", x << 16))[0] for x in row) for row in found]
        return found if traced.shape else [row[0] for row in found]


def rows_by_constants(operands: Sequence[Given]) -> list[list[int]]:
    """An expression is traced once for each choice of its constants."""
    constants = [operand.rows for operand in operands if operand.form in KNOWN_WHILE_TRACING]
    if not constants:
        return [list(range(len(operands[0].rows)))]
    groups: dict[tuple[str, ...], list[int]] = {}
    for row, choice in enumerate(zip(*(map(repr, column) for column in constants), strict=True)):
        groups.setdefault(choice, []).append(row)
    return list(groups.values())


def run_on_host(kernel: Expressions, memory: bytearray, options: str = "") -> None:
    offer_libgcc()
    pointer = make_ptr(cutlass.Int8, ctypes.addressof(ctypes.c_char.from_buffer(memory)), assumed_align=16)
    function = cute.compile(kernel.on_host, pointer, 0, options=options)
    for row in range(len(memory) // kernel.record_bytes):
        function(pointer, row)


def run_in_kernel(kernel: Expressions, memory: bytearray, options: str, load: Any = None) -> None:
    """`load` makes a function of the code and the PTX, if they are for another card."""
    import torch

    on_device, rows = torch.frombuffer(memory, dtype=torch.uint8).cuda(), len(memory) // kernel.record_bytes
    pointer = make_ptr(cutlass.Int8, on_device.data_ptr(), cute.AddressSpace.gmem, assumed_align=16)
    with tempfile.TemporaryDirectory() as folder:
        options += f" --keep-ptx --dump-dir {shlex.quote(folder)}"
        function = cute.compile(kernel, pointer, rows, options=options)
        function = load(function, next(Path(folder).glob("*.ptx")).read_text()) if load else function
    function(pointer, cutlass.Int32(rows))
    torch.frombuffer(memory, dtype=torch.uint8).copy_(on_device)


def evaluate_cells(cells: Sequence[Any], run: Any) -> list[Given | str]:
    """A cell is its source, its operands and its result's size. Its answer is a result, or a refusal."""
    groups = [rows_by_constants(operands) for _, operands, _ in cells]
    records, steps = Records(max(map(len, itertools.chain(*groups)))), []
    for (source, operands, room), own in zip(cells, groups, strict=True):
        for rows in own:
            arguments = tuple(
                (x.dtype if x.form == "constant" else None, x.rows[rows[0]])
                if x.form in KNOWN_WHILE_TRACING
                else records.place(x, rows)
                for x in operands
            )
            steps.append(Step(source, arguments, records.reserve(8 * room), room))
    kernel, memory = Expressions(tuple(steps), records.record_bytes), records.image()
    with warnings.catch_warnings(action="ignore"):
        run(kernel, memory)

    outcomes = iter(zip(steps, kernel.traced, strict=True))
    return [gathered_result(records, memory, [(rows, *next(outcomes)) for rows in own]) for own in groups]


def gathered_result(records: Records, memory: bytearray, traces: Sequence[Any]) -> Given | str:
    """Where only some constants are refused, their rows hold the error."""
    accepted = [traced for _, _, traced in traces if not traced.error]
    if not accepted:
        return traces[0][2].error
    found: dict[int, Any] = {}
    for rows, step, traced in traces:
        found.update(zip(rows, records.results(memory, step, traced, len(rows)), strict=True))
    dtype = " or ".join(sorted({traced.dtype for traced in accepted}))
    form = "run-time" if accepted[0].folded is None else "constant"
    return Given(form, dtype, accepted[0].shape, [found[row] for row in sorted(found)])


def is_right_value(got: Any, right: Any, slack: float) -> bool:
    """The zeros differ, and every NaN is alike. None stands for any number."""
    if isinstance(got, str):  # these constants were refused
        return any(
            isinstance(x, str) and re.search(x, got) for x in (right if isinstance(right, tuple) else [right])
        )
    if isinstance(right, tuple):
        return all(is_right_value(x, y, slack) for x, y in zip(got, right, strict=True))
    if right is None or got == right:
        return right is None or got != 0 or math.copysign(1, got) == math.copysign(1, right)
    return (got != got and right != right) or (slack > 0 and math.isclose(got, right, rel_tol=slack))


def described_type(given: Given) -> str:
    return f"TensorSSA {given.shape} of {given.dtype}" if given.shape else given.dtype


def cell_fault(operands: Sequence[Given], got: Given | str, right: Given | None, slack: float = 0) -> str:
    """What is wrong, or nothing. With no right result, it must be refused."""
    if right is None:
        return "" if isinstance(got, str) else f"got {described_type(got)}; right is a refusal"
    if isinstance(got, str):
        return f"refused with {got}; right is {described_type(right)}"
    if described_type(got) != described_type(right):
        return f"got the type {described_type(got)}; right is {described_type(right)}"
    wrong = [row for row, x in enumerate(right.rows) if not is_right_value(got.rows[row], x, slack)]
    if not wrong:
        return ""
    row = wrong[0]
    inputs = ", ".join(
        f"{name} = {operand.rows[row]}" for name, operand in zip("abc", operands, strict=False)
    )
    counted = f"{len(wrong)} of {len(right.rows)} rows differ"
    return f"with {inputs} got {got.rows[row]}; right is {right.dtype} {right.rows[row]} ({counted})"
