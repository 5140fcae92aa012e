"""`MmaUniversalOp`: one fused multiply-add in each thread. Needs sm_80."""

from dataclasses import dataclass
from typing import Any

import cutlass.cute as cute

from kernels.compat.common import element_type


@dataclass(frozen=True)
class UniversalMma:
    dtype: str

    def atom(self) -> cute.MmaAtom:
        return cute.make_mma_atom(cute.nvgpu.MmaUniversalOp(element_type(self.dtype)))

    def layouts(self) -> dict[str, Any]:
        atom = self.atom()
        return {"A": atom.tv_layout_A, "B": atom.tv_layout_B, "C": atom.tv_layout_C}

    @cute.jit
    def __call__(self, mA: cute.Tensor, mB: cute.Tensor, mC: cute.Tensor, mD: cute.Tensor) -> None:
        self.kernel(mA, mB, mC, mD).launch(grid=(1, 1, 1), block=(cute.size(mD), 1, 1))

    @cute.kernel
    def kernel(self, mA: cute.Tensor, mB: cute.Tensor, mC: cute.Tensor, mD: cute.Tensor) -> None:
        thread = cute.arch.thread_idx()[0]
        rA, rB, rC = [cute.make_rmem_tensor((1, 1, 1), element_type(self.dtype)) for _ in "ABC"]
        rA[0], rB[0], rC[0] = mA[thread], mB[thread], mC[thread]
        cute.gemm(self.atom(), rC, rA, rB, rC)
        mD[thread] = rC[0]
