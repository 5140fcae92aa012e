"""Narrow faults in tensors, pointers, copies and the layout helpers."""

from typing import Any

import cutlass
import cutlass.cute as cute

from tools.mutants.planting import Mutant, wrapped


def _last_run_time_part_lost(real: Any, coordinate: Any, tensor: Any) -> Any:
    is_hit = len(coordinate) > 1 and not isinstance(coordinate[-1], int)
    return real((*coordinate[:-1], 0) if is_hit else coordinate, tensor)


def _threads_by_columns(real: Any, tensor: Any, threads: Any, thread: Any) -> Any:
    return real(tensor, cute.make_layout(threads.shape), thread)


def _coordinate_in_32_bits(real: Any, tensor: Any, tile: Any, coordinate: Any) -> Any:
    narrowed = [cutlass.Int32(x) if isinstance(x, cutlass.Int64) else x for x in coordinate]
    return real(tensor, tile, tuple(narrowed))


def _twice_as_aligned(real: Any, dtype: Any, *where: Any, assumed_align: int | None = None) -> Any:
    return real(dtype, *where, assumed_align=8 if assumed_align == 4 else assumed_align)


def _wide_predicate_dropped(real: Any, atom: Any, source: Any, target: Any, pred: Any = None) -> None:
    real(atom, source, target, pred=None if source.element_type.width == 64 else pred)


def _inclusive_at_run_time(real: Any, left: Any, right: Any) -> Any:
    return left <= right if isinstance(right, cutlass.Int32) else real(left, right)


def _alignment_capped(real: Any, allocator: Any, what: Any, alignment: int = 1, **options: Any) -> Any:
    return real(allocator, what, 16 if alignment == 128 else alignment, **options)


def _nibbles_as_bytes(real: Any, tensor: Any, dtype: Any) -> Any:
    if dtype is not cutlass.Int4 or tensor.element_type.width != 16:
        return real(tensor, dtype)
    return cute.make_tensor(cute.recast_ptr(tensor.iterator, dtype=dtype), real(tensor, cutlass.Int8).layout)


ALLOCATOR = "cutlass.memory.SmemAllocator" if hasattr(cutlass, "memory") else "cutlass.utils.SmemAllocator"
WRONG = r"elements are wrong|; right is"
TENSOR_MUTANTS = [
    Mutant(
        "domain_offset loses the last part of a coordinate, if it comes at run time",
        wrapped("domain_offset", _last_run_time_part_lost),
        "tensors/test_views.py domain_offset",
        WRONG,
    ),
    Mutant(
        "local_partition ignores the order of the threads",
        wrapped("local_partition", _threads_by_columns),
        "tensors/test_views.py local_partition",
        WRONG,
    ),
    Mutant(
        "local_tile narrows an Int64 coordinate",
        wrapped("local_tile", _coordinate_in_32_bits),
        "tensors/test_memory.py far",
        r"local_tile.*\?5L.*got",
    ),
    Mutant(
        "recast_tensor from 16 bits to Int4 counts bytes",
        wrapped("recast_tensor", _nibbles_as_bytes),
        "tensors/test_elements.py recast",
        r"Float16.*Int4.*elements are wrong",
    ),
    Mutant(
        "a pointer aligned to 4 bytes is taken to be aligned to 8",
        wrapped("make_ptr", _twice_as_aligned),
        "tensors/test_copies.py aligned",
        r"the PTX has .*ld\.global 8",
    ),
    Mutant(
        "a copy of 64-bit elements ignores its predicate",
        wrapped("copy", _wide_predicate_dropped),
        "tensors/test_copies.py predicated",
        r"Float64.*right is \d x if ld",
    ),
    Mutant(
        "elem_less of run-time scalars admits the bound",
        wrapped("elem_less", _inclusive_at_run_time),
        "tensors/test_tensor_helpers.py elem_less",
        r"got 1; right is 0",
    ),
    Mutant(
        "shared memory that must be aligned to 128 bytes is aligned to 16",
        wrapped(f"{ALLOCATOR}.allocate", _alignment_capped),
        "tensors/test_memory.py allocator",
        r"the PTX returns",
    ),
]

KINDS = {"tensors": TENSOR_MUTANTS}
