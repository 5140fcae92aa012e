"""The records of `kernels.intrinsics.calls`: their bytes before a launch, and what is wrong after it."""

import math
from collections.abc import Sequence
from typing import Any

from cutlass.cute.runtime import from_dlpack

from cutecheck.standalone.float_ptx import FLOAT_CODES, bits_of, float_of
from cutecheck.standalone.integer_ptx import as_integer, type_bits
from kernels.intrinsics.calls import CELL_AT, RECORD_BYTES, RESULTS_AT, Call

UNWRITTEN = 0xA5


def value_bytes(dtype: str, value: Any) -> bytes:
    size = -(-type_bits(dtype) // 8)
    return int((bits_of(dtype, value) if dtype in FLOAT_CODES else value) % 256**size).to_bytes(
        size, "little"
    )


def value_of(dtype: str, own: bytes) -> Any:
    bits = int.from_bytes(own, "little")
    return float_of(dtype, bits) if dtype in FLOAT_CODES else as_integer(dtype.replace("pred", "u8"), bits)


def first_record(call: Call, inputs: Sequence[Any]) -> bytes:
    """`inputs` are those of the call, and then the elements of its cell."""
    types = call.takes.split()
    slots = [value_bytes(dtype, value).ljust(8, b"\0") for dtype, value in zip(types, inputs, strict=False)]
    cell = b"".join(value_bytes(call.cell, value) for value in inputs[len(types) :])
    return (b"".join(slots).ljust(CELL_AT, bytes([UNWRITTEN])) + cell).ljust(RECORD_BYTES, bytes([UNWRITTEN]))


def value_fault(name: str, dtype: str, got: Any, right: Any) -> str:
    """`right` is a value, a pair of bounds, or None where any will do. Any NaN is as good as another."""
    if isinstance(right, tuple):
        return "" if right[0] <= got <= right[1] else f"{name} is {got!r}; right is within {right!r}"
    if right is None or value_bytes(dtype, got) == value_bytes(dtype, right):
        return ""
    right = value_of(dtype, value_bytes(dtype, right))
    return "" if math.isnan(got) and math.isnan(right) else f"{name} is {got!r}; right is {right!r}"


def record_fault(call: Call, inputs: Sequence[Any], right: Sequence[Any], record: bytes) -> str:
    """`right` holds the results, and then the first elements of the cell. Nothing else may change."""
    places = [(f"x{index}", dtype, RESULTS_AT + 8 * index) for index, dtype in enumerate(call.gives.split())]
    for index in range(len(right) - len(places)):
        places.append((f"cell[{index}]", call.cell, CELL_AT + index * type_bits(call.cell) // 8))
    rest = bytearray(first_record(call, inputs))
    for (name, dtype, offset), value in zip(places, right, strict=True):
        end = offset - (-type_bits(dtype) // 8)
        if fault := value_fault(name, dtype, value_of(dtype, record[offset:end]), value):
            return fault
        rest[offset:end] = record[offset:end]
    changed = (
        [offset for offset in range(RECORD_BYTES) if rest[offset] != record[offset]] if rest != record else []
    )
    return f"byte {changed[0]} of its record was overwritten" if changed else ""


def threads_fault(call: Call, threads: Sequence[tuple[Any, Any]], records: bytes) -> str:
    """What is wrong, or nothing."""
    faults = []
    for thread, (inputs, right) in enumerate(threads):
        record = records[thread * RECORD_BYTES : (thread + 1) * RECORD_BYTES]
        if fault := record_fault(call, inputs, right, record):
            faults.append(f"in thread {thread}, given {list(inputs)}, {fault}")
    return f"{faults[0]} ({len(faults)} of {len(threads)} threads are wrong)" if faults else ""


def launch_fault(function: Any, calls: Sequence[Call], number: int, threads: Sequence[Any]) -> str:
    """Launch one of the kernel's calls. For each thread there are its inputs, and what is right."""
    import torch

    before = bytearray(b"".join(first_record(calls[number], inputs) for inputs, _ in threads))
    records = torch.zeros(len(calls), len(threads), RECORD_BYTES // 8, dtype=torch.int64, device="cuda")
    records[number] = torch.frombuffer(before, dtype=torch.int64).view(len(threads), -1)
    chosen = (torch.arange(len(calls)) == number).int().cuda()
    function(*(from_dlpack(tensor, assumed_align=16) for tensor in (chosen, records)))
    return threads_fault(calls[number], threads, records[number].cpu().numpy().tobytes())
