"""One `ldmatrix` (sm_80) or `stmatrix` (sm_90) in one warp, between a byte image and native fragments.

`mRows[lane]` is the row of shared memory whose address that lane supplies.
"""

from dataclasses import dataclass
from typing import Any

import cutlass
import cutlass.cute as cute
from cutlass.cute.nvgpu import warp

from kernels.copies.moves import move_bytes, move_values


@dataclass(frozen=True)
class MatrixCopy:
    direction: str  # "ld" or "st"
    matrices: int
    transpose: bool

    def atom(self) -> cute.CopyAtom:
        op = warp.LdMatrix8x8x16bOp if self.direction == "ld" else warp.StMatrix8x8x16bOp
        return cute.make_copy_atom(op(self.transpose, self.matrices), cutlass.Float16)

    def layouts(self) -> dict[str, Any]:
        sides = (self.atom().layout_src_tv, self.atom().layout_dst_tv)
        return dict(zip(("rows", "registers"), sides if self.direction == "ld" else sides[::-1], strict=True))

    @cute.jit
    def __call__(self, mRows: cute.Tensor, mShared: cute.Tensor, mRegisters: cute.Tensor) -> None:
        self.kernel(mRows, mShared, mRegisters).launch(grid=(1, 1, 1), block=(32, 1, 1))

    @cute.kernel
    def kernel(self, mRows: cute.Tensor, mShared: cute.Tensor, mRegisters: cute.Tensor) -> None:
        lane = cute.arch.thread_idx()[0]
        shared = cute.make_tensor(cute.arch.alloc_smem(cutlass.Float16, 256, alignment=16), mShared.layout)
        registers = cute.make_rmem_tensor((2 * self.matrices,), cutlass.Float16)
        move_bytes(mShared.iterator, shared.iterator, 512)
        cute.arch.sync_threads()  # the image is whole before the instruction touches it
        if cutlass.const_expr(self.direction == "ld"):
            cute.copy_atom_call(self.atom(), shared[mRows[lane], None], registers)
            move_values(registers, mRegisters[lane, None])
        else:
            move_values(mRegisters[lane, None], registers)
            cute.copy_atom_call(self.atom(), registers, shared[mRows[lane], None])
            cute.arch.sync_threads()  # every row is stored before the image is read back
            move_bytes(shared.iterator, mShared.iterator, 512)
