"""Kernels that do next to nothing, so that all their cost is the launch's or the compiler's. Needs sm_80."""

from dataclasses import dataclass

import cutlass
import cutlass.cute as cute
from cutlass.cute import Tensor


@cute.kernel
def count_in_one(mCount: Tensor) -> None:
    mCount[0] += 1


@cute.kernel
def count_in_eight(
    a: Tensor, b: Tensor, c: Tensor, d: Tensor, e: Tensor, f: Tensor, g: Tensor, h: Tensor
) -> None:
    for place in cutlass.range_constexpr(8):
        (a, b, c, d, e, f, g, h)[place][0] += place + 1


@cute.jit
def launch_with_one(mCount: Tensor) -> None:
    count_in_one(mCount).launch(grid=(1, 1, 1), block=(1, 1, 1))


@cute.jit
def launch_with_eight(
    a: Tensor, b: Tensor, c: Tensor, d: Tensor, e: Tensor, f: Tensor, g: Tensor, h: Tensor
) -> None:
    """The first tensor's first element grows by 1, the second's by 2, and so on."""
    count_in_eight(a, b, c, d, e, f, g, h).launch(grid=(1, 1, 1), block=(1, 1, 1))


@dataclass(frozen=True)
class UnrolledChain:
    """Each step needs the one before, and a load of its own, so none can be folded away."""

    steps: int = 400

    @cute.jit
    def __call__(self, mWords: Tensor) -> None:
        self.kernel(mWords).launch(grid=(1, 1, 1), block=(1, 1, 1))

    @cute.kernel
    def kernel(self, mWords: Tensor) -> None:
        state = mWords[0]
        for step in cutlass.range_constexpr(self.steps):
            state = (state ^ mWords[step]) * (2 * step + 3) + (state >> 7)
        mWords[0] = state
