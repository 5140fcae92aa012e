"""What a probe puts around the code under test."""

from typing import Any

import cutlass
import cutlass.cute as cute


def typed(start: cute.Pointer, dtype: Any) -> cute.Pointer:
    return cute.recast_ptr(start, dtype=dtype)


@cute.jit
def each_element(source: cute.Tensor, target: cute.Tensor) -> None:
    """By a run-time index."""
    for index in range(cute.size(target)):
        target[index] = source[index]


def staged(start: cute.Pointer, size: int, space: str) -> cute.Pointer:
    """A copy of some bytes, in `rmem` or `smem`."""
    if space == "rmem":
        copy = cute.make_rmem_tensor(size, cutlass.Uint8).iterator
    else:
        copy = cute.arch.alloc_smem(cutlass.Uint8, size, alignment=16)
    unstage(start, copy, size)
    return copy


def unstage(source: cute.Pointer, target: cute.Pointer, size: int) -> None:
    each_element(*(cute.make_tensor(start, cute.make_layout(size)) for start in (source, target)))
