"""A batched TN matmul through `mma.sync`, one warp for each 16 x 8 tile. Needs sm_80.

A is (L, M, K), B is (L, N, K) and D is (L, M, N), in whole tiles. The batch may have any stride, 0 included.
"""

from dataclasses import dataclass

import cutlass
import cutlass.cute as cute

from kernels.mma.mma_sync import mma_sync_op


@dataclass(frozen=True)
class BatchedMma:
    inputs: str = "f16"

    @cute.jit
    def __call__(self, mA: cute.Tensor, mB: cute.Tensor, mD: cute.Tensor) -> None:
        batches, m, n = mD.shape
        self.kernel(mA, mB, mD).launch(grid=(m // 16, n // 8, batches), block=(32, 1, 1))

    @cute.kernel
    def kernel(self, mA: cute.Tensor, mB: cute.Tensor, mD: cute.Tensor) -> None:
        tile_m, tile_n, batch = cute.arch.block_idx()
        mma = cute.make_tiled_mma(mma_sync_op(self.inputs, "f32", 16))
        mine = mma.get_slice(cute.arch.thread_idx()[0])
        gA = cute.local_tile(mA[batch, None, None], (16, 16), (tile_m, None))  # (M, K, K tiles)
        gB = cute.local_tile(mB[batch, None, None], (8, 16), (tile_n, None))
        gD = cute.local_tile(mD[batch, None, None], (16, 8), (tile_m, tile_n))
        tCgA, tCgB = mine.partition_A(gA), mine.partition_B(gB)  # (V, 1, 1, K tiles)
        tCrA = mma.make_fragment_A(mma.partition_shape_A((16, 16)))
        tCrB = mma.make_fragment_B(tCgB[None, None, None, 0])
        tCrD = mma.make_fragment_C(mma.partition_shape_C((16, 8)))
        tCrD.fill(0)
        for k_tile in cutlass.range(cute.size(gA, mode=[2]), unroll=1):
            cute.basic_copy(tCgA[None, None, None, k_tile], tCrA)
            cute.basic_copy(tCgB[None, None, None, k_tile], tCrB)
            cute.gemm(mma, tCrD, tCrA, tCrB, tCrD)
        cute.basic_copy(tCrD, mine.partition_C(gD))
