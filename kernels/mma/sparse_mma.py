"""One sparse `mma.sync`, called as `cute.gemm` documents. No release gets past the atom."""

from dataclasses import dataclass

import cutlass
import cutlass.cute as cute
from cutlass.cute.nvgpu import warp

from kernels.compat.common import element_type
from kernels.copies.moves import move_values


@dataclass(frozen=True)
class SparseMma:
    inputs: str
    accumulator: str
    k: int

    @cute.jit
    def __call__(self, mA: cute.Tensor, mE: cute.Tensor, mB: cute.Tensor, mD: cute.Tensor) -> None:
        self.kernel(mA, mE, mB, mD).launch(grid=(1, 1, 1), block=(32, 1, 1))

    @cute.kernel
    def kernel(self, mA: cute.Tensor, mE: cute.Tensor, mB: cute.Tensor, mD: cute.Tensor) -> None:
        lane = cute.arch.thread_idx()[0]
        types = element_type(self.inputs), element_type(self.accumulator)
        atom = cute.make_mma_atom(
            warp.MmaF16BF16SparseOp(*types, (16, 8, self.k), warp.mma.SparseMetadataFormat.TID)
        )
        rows = [operand[lane, None] for operand in (mA, mE, mB, mD)]
        rA, rE, rB, rD = [cute.make_rmem_tensor((cute.size(row), 1, 1), row.element_type) for row in rows]
        for operand in cutlass.range_constexpr(4):
            move_values(rows[operand], (rA, rE, rB, rD)[operand])
        cute.gemm(atom, rD, [rA, rE], rB, rD)
        move_values(rD, rows[3])
