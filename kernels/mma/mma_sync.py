"""One `mma.sync` in one warp, on native [lane, value] fragments. Needs sm_80, or sm_89 for fp8."""

from dataclasses import dataclass
from typing import Any

import cutlass
import cutlass.cute as cute
from cutlass.cute.nvgpu import warp

from kernels.compat.common import element_type
from kernels.copies.moves import move_values


def mma_sync_op(inputs: str, accumulator: str, k: int) -> Any:
    if inputs == "tf32":
        return warp.MmaTF32Op((16, 8, k))
    op = warp.MmaF16BF16Op if inputs in ("f16", "bf16") else warp.MmaFP8Op
    return op(element_type(inputs), element_type(accumulator), (16, 8, k))


@dataclass(frozen=True)
class MmaSync:
    inputs: str
    accumulator: str
    k: int
    call: str = "gemm"  # or "mma_atom_call"
    separate_d: bool = False
    zero_c: bool = False  # a constant that the compiler can see, in place of mC

    def layouts(self) -> dict[str, Any]:
        atom = cute.make_mma_atom(mma_sync_op(self.inputs, self.accumulator, self.k))
        return {"A": atom.tv_layout_A, "B": atom.tv_layout_B, "C": atom.tv_layout_C}

    @cute.jit
    def __call__(self, mA: cute.Tensor, mB: cute.Tensor, mC: cute.Tensor, mD: cute.Tensor) -> None:
        self.kernel(mA, mB, mC, mD).launch(grid=(1, 1, 1), block=(32, 1, 1))

    @cute.kernel
    def kernel(self, mA: cute.Tensor, mB: cute.Tensor, mC: cute.Tensor, mD: cute.Tensor) -> None:
        lane = cute.arch.thread_idx()[0]
        mma = cute.make_tiled_mma(mma_sync_op(self.inputs, self.accumulator, self.k))
        rA = mma.make_fragment_A(mma.partition_shape_A((16, self.k)))  # (V, 1, 1)
        rB = cute.make_rmem_tensor(mma.partition_shape_B((8, self.k)), rA.element_type)
        rC = rD = mma.make_fragment_C(mma.partition_shape_C((16, 8)))
        move_values(mA[lane, None], rA)
        move_values(mB[lane, None], rB)
        move_values(mC[lane, None], rC)
        if cutlass.const_expr(self.zero_c):
            rC.fill(0)
        if cutlass.const_expr(self.separate_d):
            rD = cute.make_fragment_like(rC)
            move_values(mD[lane, None], rD)  # so that a lost instruction leaves mD as it was
        if cutlass.const_expr(self.call == "gemm"):
            cute.gemm(mma, rD, rA, rB, rC)
        else:
            cute.mma_atom_call(mma, rD[None, 0, 0], rA[None, 0, 0], rB[None, 0, 0], rC[None, 0, 0])
        move_values(rD, mD[lane, None])
