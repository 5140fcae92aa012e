"""A copy of a matrix that its tiles overhang, by a few blocks that each take several tiles. Needs sm_80."""

from dataclasses import dataclass

import cutlass
import cutlass.cute as cute

from kernels.compat.common import smem_allocator

RAGGED_THREADS, RAGGED_BLOCKS = (8, 4), 2


@dataclass(frozen=True)
class RaggedCopy:
    values: int  # in one access; it divides the matrix's columns
    via: str  # "rmem" or "smem"

    @cute.jit
    def __call__(self, mSource: cute.Tensor, mTarget: cute.Tensor) -> None:
        self.kernel(mSource, mTarget).launch(grid=(RAGGED_BLOCKS, 1, 1), block=(32, 1, 1))

    @cute.kernel
    def kernel(self, mSource: cute.Tensor, mTarget: cute.Tensor) -> None:
        dtype, tile = mSource.element_type, (2 * RAGGED_THREADS[0], RAGGED_THREADS[1] * self.values)
        atom = cute.make_copy_atom(
            cute.nvgpu.CopyUniversalOp(), dtype, num_bits_per_copy=self.values * dtype.width
        )
        threads = cute.make_ordered_layout(RAGGED_THREADS, order=(1, 0))
        mine = cute.make_tiled_copy_tv(atom, threads, cute.make_layout((1, self.values))).get_slice(
            cute.arch.thread_idx()[0]
        )
        sTile = smem_allocator().allocate_tensor(dtype, cute.make_ordered_layout(tile, order=(1, 0)), 16)
        gSource, gTarget = (
            cute.zipped_divide(mSource, tile),
            cute.zipped_divide(mTarget, tile),
        )  # (tile, tiles)
        cWhole = cute.zipped_divide(cute.make_identity_tensor(mSource.shape), tile)
        for number in range(cute.arch.block_idx()[0], cute.size(gSource, mode=[1]), cute.arch.grid_dim()[0]):
            tSource = mine.partition_S(gSource[(None, None), number])  # (access, rows, columns)
            tTarget = mine.partition_D(gTarget[(None, None), number])
            tWhere = mine.partition_S(cWhole[(None, None), number])
            is_inside = cute.make_rmem_tensor((1, 2, 1), cutlass.Boolean)
            for row in cutlass.range_constexpr(2):
                is_inside[row] = cute.elem_less(tWhere[0, row, 0], mSource.shape)
            if cutlass.const_expr(self.via == "smem"):
                tBetween = mine.partition_D(sTile)
            else:
                tBetween = cute.make_fragment_like(tSource)
            cute.copy(atom, tSource, tBetween, pred=is_inside)
            cute.arch.sync_threads()  # or the compiler would keep the values in registers
            cute.copy(atom, tBetween, tTarget, pred=is_inside)
