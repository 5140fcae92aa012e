"""A copy, a sum and a softmax of a matrix's rows, at the speed of memory. Needs sm_80.

A block takes one row. Its threads load all of it, 16 bytes at a time, before they use any.
"""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass

import cutlass
import cutlass.cute as cute
from cutlass import Float32

ROW_VECTOR_BITS = 128


@dataclass(frozen=True)
class RowKernel:
    """The columns are a constant, and a whole number of vectors for each thread."""

    operation: str  # "copy", "softmax", or "sum", which gives one f32 for each row
    threads: int = 256
    alignment: int = 16  # in bytes, that the compiler may count on; with less, it loses the vectors

    @cute.jit
    def __call__(self, mSource: cute.Tensor, mTarget: cute.Tensor) -> None:
        self.kernel(mSource, mTarget).launch(grid=(mSource.shape[0], 1, 1), block=(self.threads, 1, 1))

    @cute.kernel
    def kernel(self, mSource: cute.Tensor, mTarget: cute.Tensor) -> None:
        tgSource = self.share_of_row(mSource)
        trRow = cute.make_rmem_tensor(tgSource.shape, mSource.element_type)
        cute.autovec_copy(tgSource, trRow)
        if cutlass.const_expr(self.operation == "sum"):
            own = trRow.load().to(Float32).reduce(cute.ReductionOp.ADD, Float32(0), 0)
            total = self.across_block(own, operator.add)
            if cute.arch.thread_idx()[0] == 0:
                mTarget[cute.arch.block_idx()[0]] = total
        else:
            if cutlass.const_expr(self.operation == "softmax"):
                trRow.store(self.softmax(trRow.load().to(Float32)).to(mSource.element_type))
            cute.autovec_copy(trRow, self.share_of_row(mTarget))

    def share_of_row(self, matrix: cute.Tensor) -> cute.Tensor:
        """This thread's (values of a vector, vectors). Neighbouring threads have neighbouring vectors."""
        dtype, columns = matrix.element_type, matrix.shape[1]
        values = ROW_VECTOR_BITS // dtype.width
        vectors, left_over = divmod(columns, self.threads * values)
        if left_over:
            raise ValueError(f"{self.threads} threads can't share {columns} columns in vectors of {values}")
        row, thread = cutlass.Int64(cute.arch.block_idx()[0]), cute.arch.thread_idx()[0]
        address = matrix.iterator.toint() + (row * matrix.stride[0] + thread * values) * (dtype.width // 8)
        start = cute.make_ptr(dtype, address, matrix.memspace, assumed_align=self.alignment)
        return cute.make_tensor(start, cute.make_layout((values, vectors), stride=(1, self.threads * values)))

    def softmax(self, values: cute.TensorSSA) -> cute.TensorSSA:
        own_peak = values.reduce(cute.ReductionOp.MAX, Float32(-math.inf), 0)
        peak = self.across_block(own_peak, cute.arch.fmax)
        powers = cute.math.exp2((values - peak) * math.log2(math.e), fastmath=True)
        total = self.across_block(powers.reduce(cute.ReductionOp.ADD, Float32(0), 0), operator.add)
        return powers * (1.0 / total)

    @cute.jit
    def across_block(self, value: Float32, combine: cutlass.Constexpr[Callable]) -> Float32:
        """Every thread gets the result. Each call has slots of its own, so one barrier is enough."""
        warps, thread = self.threads // 32, cute.arch.thread_idx()[0]
        sSlots = cute.make_tensor(cute.arch.alloc_smem(Float32, warps, alignment=16), warps)
        for step in cutlass.range_constexpr(5):
            value = combine(value, cute.arch.shuffle_sync_bfly(value, 1 << step))
        if thread % 32 == 0:
            sSlots[thread // 32] = value
        cute.arch.sync_threads()  # every warp has filled its slot
        value = sSlots[0]
        for warp in cutlass.range_constexpr(1, warps):
            value = combine(value, sSlots[warp])
        return value
