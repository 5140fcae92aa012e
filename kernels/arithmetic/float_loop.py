"""Each thread applies one operator to its row of floats, in a loop that may be vectorized. Any GPU."""

import operator
from dataclasses import dataclass

import cutlass
import cutlass.cute as cute


@dataclass(frozen=True)
class FloatLoop:
    operation: str  # a function of the module `operator`
    vectorize: bool

    @cute.jit
    def __call__(self, mA: cute.Tensor, mB: cute.Tensor, mD: cute.Tensor) -> None:
        self.kernel(mA, mB, mD).launch(grid=(1, 1, 1), block=(mA.shape[0], 1, 1))

    @cute.kernel
    def kernel(self, mA: cute.Tensor, mB: cute.Tensor, mD: cute.Tensor) -> None:
        thread, apply = cute.arch.thread_idx()[0], getattr(operator, self.operation)
        rA = cute.make_rmem_tensor(mA.shape[1], mA.element_type)
        rB, rD = cute.make_rmem_tensor_like(rA), cute.make_rmem_tensor_like(rA)
        rA.store(mA[thread, None].load())
        rB.store(mB[thread, None].load())
        if cutlass.const_expr(self.vectorize):
            for index in cutlass.range(cute.size(rD), vectorize=True):
                rD[index] = apply(rA[index], rB[index])
        else:
            for index in cutlass.range_constexpr(cute.size(rD)):
                rD[index] = apply(rA[index], rB[index])
        mD[thread, None].store(rD.load())
