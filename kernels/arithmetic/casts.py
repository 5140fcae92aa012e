"""Each thread converts one value, or one vector, through a chain of types. Any GPU that has the types."""

from dataclasses import dataclass
from typing import Any

import cutlass
import cutlass.cute as cute

CAST_BLOCK = 128


def own_elements(memory: Any, thread: Any, dtype: Any, count: int) -> Any:
    """A thread's share of the bytes. Elements narrower than a byte come as the Int32 words that hold them."""
    stored, count = (dtype, count) if dtype.width >= 8 else (cutlass.Int32, count * dtype.width // 32)
    return cute.make_tensor(cute.recast_ptr(memory.iterator, dtype=stored) + thread * count, count)


@dataclass(frozen=True)
class Casts:
    chain: tuple[str, ...]
    length: int  # of the vector, or 0 for a scalar
    threads: int
    by_lane: bool = False  # a pair of bytes comes as one Int16, and each is converted alone

    def convert(self, mIn: Any, mOut: Any, thread: Any) -> None:
        source, *targets = (getattr(cutlass, name) for name in self.chain)
        gIn = own_elements(mIn, thread, source, self.length or 1)
        gOut = own_elements(mOut, thread, targets[-1], self.length or 1)
        if self.by_lane:
            lanes = own_elements(mIn, thread, cutlass.Int16, 1).load().bitcast(source)
            gOut[0], gOut[1] = lanes[0].to(targets[0]), lanes[1].to(targets[0])
            return
        value = gIn.load() if self.length else gIn[0]
        # A pointer forgets that its elements are unsigned.
        value = value.to(source) if source.width >= 8 else value.bitcast(source)
        for target in targets:
            value = value.to(target)
        value = value.to(gOut.element_type) if targets[-1].width >= 8 else value.bitcast(cutlass.Int32)
        if self.length:
            gOut.store(value)
        else:
            gOut[0] = value

    @cute.jit
    def __call__(self, mIn: cute.Tensor, mOut: cute.Tensor) -> None:
        self.kernel(mIn, mOut).launch(grid=(self.threads // CAST_BLOCK, 1, 1), block=(CAST_BLOCK, 1, 1))

    @cute.kernel
    def kernel(self, mIn: cute.Tensor, mOut: cute.Tensor) -> None:
        self.convert(mIn, mOut, cute.arch.block_idx()[0] * CAST_BLOCK + cute.arch.thread_idx()[0])
