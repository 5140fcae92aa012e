"""A TMA + `tcgen05` pipeline. Needs sm_100f, and has never run on hardware.

A is (M, K), B is (N, K) and D is (M, N), in whole tiles. In each block, warp 0 loads a ring of stages, warp 1
multiplies, and then all four warps store the sums.
"""

from dataclasses import dataclass
from typing import Any

import cutlass
import cutlass.cute as cute
from cutlass.cute.nvgpu import cpasync, tcgen05

from kernels.blackwell.tcgen05_parts import Tcgen05Op, smem_atom
from kernels.blackwell.tensor_memory import TmemAccess
from kernels.blackwell.tmem_step import access_tmem
from kernels.compat.common import smem_allocator
from kernels.gemm.pipeline import tma_route

PIPELINE_TILE = (128, 64, 64)


@dataclass(frozen=True)
class Tcgen05Pipeline:
    stages: int

    def ring(self, operand: int) -> Any:
        """As (M or N, K, stage)."""
        shape = (PIPELINE_TILE[operand], PIPELINE_TILE[2], self.stages)
        return cute.tile_to_shape(smem_atom(cutlass.BFloat16, "k", "128B"), shape, (0, 1, 2))

    def tma_load(self, mX: cute.Tensor, operand: int) -> tuple[cute.CopyAtom, cute.Tensor]:
        stage, box = cute.select(self.ring(operand), mode=[0, 1]), (PIPELINE_TILE[operand], PIPELINE_TILE[2])
        return tuple(cpasync.make_tiled_tma_atom(cpasync.CopyBulkTensorTileG2SOp(), mX, stage, box))

    def multiply(self, sA: cute.Tensor, sB: cute.Tensor, sums: cute.Pointer, accumulate: Any) -> None:
        """One stage."""
        mma = Tcgen05Op("MmaF16BF16Op", ("bf16", "bf16", "f32"), (*PIPELINE_TILE[:2], 16)).atom()
        tA = mma.make_fragment_A(mma.get_slice(0).partition_A(sA))  # (descriptor, 1, K)
        tB = mma.make_fragment_B(mma.get_slice(0).partition_B(sB))
        tD = cute.make_tensor(sums, mma.make_fragment_C(mma.partition_shape_C(PIPELINE_TILE[:2])).layout)
        for block in range(cute.size(tA, mode=[2])):
            mma.set(tcgen05.Field.ACCUMULATE, True if block else accumulate)
            cute.gemm(mma, tD, tA[None, None, block], tB[None, None, block], tD)

    @cute.jit
    def __call__(self, mA: cute.Tensor, mB: cute.Tensor, mD: cute.Tensor) -> None:
        grid = (mD.shape[0] // PIPELINE_TILE[0], mD.shape[1] // PIPELINE_TILE[1], 1)
        self.kernel(*self.tma_load(mA, 0), *self.tma_load(mB, 1), mD).launch(grid=grid, block=(128, 1, 1))

    @cute.kernel
    def kernel(
        self, tma_a: cute.CopyAtom, mA: cute.Tensor, tma_b: cute.CopyAtom, mB: cute.Tensor, mD: cute.Tensor
    ) -> None:
        thread, warp = cute.arch.thread_idx()[0], cute.arch.make_warp_uniform(cute.arch.warp_idx())
        tile_m, tile_n, _ = cute.arch.block_idx()
        (m, n, k), stages, smem = PIPELINE_TILE, self.stages, smem_allocator()
        sA = smem.allocate_tensor(cutlass.BFloat16, self.ring(0).outer, 1024, swizzle=self.ring(0).inner)
        sB = smem.allocate_tensor(cutlass.BFloat16, self.ring(1).outer, 1024, swizzle=self.ring(1).inner)
        full = smem.allocate_array(cutlass.Int64, 2 * stages + 1)  # a stage's bytes have landed
        empty, summed = full + stages, full + 2 * stages  # a stage's MMAs are over; all of them are
        address = smem.allocate_array(cutlass.Int32, 1)
        if thread == 0:
            for barrier in cutlass.range_constexpr(2 * stages + 1):
                cute.arch.mbarrier_init(full + barrier, 1)
        cute.arch.mbarrier_init_fence()
        if warp == 1:
            cute.arch.alloc_tmem(n, address)
            cute.arch.relinquish_tmem_alloc_permit()
        cute.arch.sync_threads()  # the barriers and the address exist before anyone uses them
        sums = cute.arch.retrieve_tmem_ptr(cutlass.Float32, 16, address)

        _, tAgA, tAsA = tma_route(tma_a, cute.local_tile(mA, (m, k), (tile_m, None)), sA)
        _, tBgB, tBsB = tma_route(tma_b, cute.local_tile(mB, (n, k), (tile_n, None)), sB)
        for k_tile in cutlass.range(mA.shape[1] // k, unroll=1):
            stage, phase = k_tile % stages, k_tile // stages % 2
            if warp == 0:
                cute.arch.mbarrier_wait(empty + stage, 1 - phase)  # the first round passes at once
                with cute.arch.elect_one():
                    cute.arch.mbarrier_arrive_and_expect_tx(full + stage, 2 * (m + n) * k)
                cute.copy(tma_a, tAgA[None, k_tile], tAsA[None, stage], tma_bar_ptr=full + stage)
                cute.copy(tma_b, tBgB[None, k_tile], tBsB[None, stage], tma_bar_ptr=full + stage)
            if warp == 1:
                cute.arch.mbarrier_wait(full + stage, phase)
                self.multiply(sA[None, None, stage], sB[None, None, stage], sums, k_tile > 0)
                with cute.arch.elect_one():
                    tcgen05.commit(empty + stage)
        if warp == 1:
            with cute.arch.elect_one():
                tcgen05.commit(summed)

        cute.arch.mbarrier_wait(summed, 0)
        access_tmem(
            TmemAccess("ld", "32x32b", n), sums, cute.local_tile(mD, (m, n), (tile_m, tile_n))[thread, None]
        )
        cute.arch.sync_threads()  # every warp has read its sums before they are freed
        if warp == 1:
            cute.arch.dealloc_tmem(sums, n)
