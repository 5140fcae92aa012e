"""Plain copies with no layout in them, to put data around the instruction under test."""

import cutlass
import cutlass.cute as cute


def move_values(source: cute.Tensor, target: cute.Tensor) -> None:
    """Copy value i to value i, between a thread's row in global memory and its fragment, by registers."""
    cute.autovec_copy(*(cute.coalesce(cute.recast_tensor(x, cutlass.Int32)) for x in (source, target)))


@cute.jit
def move_bytes(source: cute.Pointer, target: cute.Pointer, count: cutlass.Constexpr) -> None:
    """Copy bytes to the same offsets, with the whole block and no swizzle."""
    words_from = cute.make_tensor(cute.recast_ptr(source, dtype=cutlass.Int32), count // 4)
    words_to = cute.make_tensor(cute.recast_ptr(target, dtype=cutlass.Int32), count // 4)
    word = cute.arch.thread_idx()[0]
    while word < count // 4:
        words_to[word] = words_from[word]
        word += cute.arch.block_dim()[0]
