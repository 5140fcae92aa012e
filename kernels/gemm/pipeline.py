"""A WGMMA + TMA pipeline: a ring of swizzled stages, each with a full and an empty mbarrier. Needs sm_90a.

A is (L, M, K), B is (L, N, K) and D is (L, M, N), of any extents. One block computes one tile of D, and its
first warp issues the loads. `mLoads[batch, tile of M, tile of N, tile of K]` counts them, because TMA clips
a load past the end, and the product can't show it.
"""

from dataclasses import dataclass
from typing import Any

import cutlass
import cutlass.cute as cute
from cutlass.cute.nvgpu import cpasync, warpgroup

from kernels.compat.common import element_type, smem_allocator
from kernels.mma.wgmma_parts import swizzled_tile, wgmma_op


@dataclass(frozen=True)
class Pipeline:
    tile: tuple[int, int, int] = (64, 64, 64)  # one warpgroup for each 64 of M
    stages: int = 3
    inputs: str = "f16"
    majors: tuple[str, str] = ("k", "k")
    swizzle: int = 128
    fault: str = ""  # "overfill" or "refill_in_drain": the two ways to load past the last tile

    def tiled_mma(self) -> cute.TiledMma:
        op = wgmma_op((self.inputs, self.inputs, "f32"), self.tile[1], "smem", self.majors)
        return cute.make_tiled_mma(op, (self.tile[0] // 64, 1, 1))

    def rings(self) -> list[Any]:
        """A's and B's shared memory, as (M or N, K, stage)."""
        shapes = [(mn, self.tile[2], self.stages) for mn in self.tile[:2]]
        return [swizzled_tile(self.inputs, self.majors[i], self.swizzle, shapes[i]) for i in range(2)]

    def layouts(self) -> dict[str, Any]:
        sA, sB = self.rings()
        return {"C": self.tiled_mma().tv_layout_C_tiled, "sA": sA, "sB": sB}

    def tma_load(self, mX: cute.Tensor, ring: Any) -> tuple[cute.CopyAtom, cute.Tensor]:
        batch_last = cute.make_tensor(mX.iterator, cute.select(mX.layout, mode=[1, 2, 0]))
        stage = cute.select(ring, mode=[0, 1])  # not slice_: see repro/swizzled_slice_aborts.py
        op = cpasync.CopyBulkTensorTileG2SOp()
        return tuple(cpasync.make_tiled_tma_atom(op, batch_last, stage, cute.product_each(stage.shape)))

    @cute.jit
    def __call__(self, mA: cute.Tensor, mB: cute.Tensor, mD: cute.Tensor, mLoads: cute.Tensor) -> None:
        ring_a, ring_b = self.rings()
        batches, m, n = mD.shape
        self.kernel(*self.tma_load(mA, ring_a), *self.tma_load(mB, ring_b), mD, mLoads).launch(
            grid=(cute.ceil_div(m, self.tile[0]), cute.ceil_div(n, self.tile[1]), batches),
            block=(2 * self.tile[0], 1, 1),
        )

    @cute.kernel
    def kernel(
        self,
        tma_a: cute.CopyAtom,
        mA: cute.Tensor,
        tma_b: cute.CopyAtom,
        mB: cute.Tensor,
        mD: cute.Tensor,
        mLoads: cute.Tensor,
    ) -> None:
        thread = cute.arch.thread_idx()[0]
        is_loader = cute.arch.make_warp_uniform(cute.arch.warp_idx()) == 0
        tile_m, tile_n, batch = cute.arch.block_idx()
        stages = self.stages
        smem = smem_allocator()
        ring_a, ring_b = self.rings()
        sA = smem.allocate_tensor(element_type(self.inputs), ring_a.outer, 1024, swizzle=ring_a.inner)
        sB = smem.allocate_tensor(element_type(self.inputs), ring_b.outer, 1024, swizzle=ring_b.inner)
        full = smem.allocate_array(cutlass.Int64, stages)  # a stage's bytes have landed
        empty = smem.allocate_array(cutlass.Int64, stages)  # every thread has finished reading a stage
        if thread == 0:
            for barrier in cutlass.range_constexpr(stages):
                cute.arch.mbarrier_init(full + barrier, 1)
                cute.arch.mbarrier_init(empty + barrier, 2 * self.tile[0])
        cute.arch.mbarrier_init_fence()
        cute.arch.sync_threads()  # the barriers exist before anyone uses them

        gA = cute.local_tile(mA, (self.tile[0], self.tile[2]), (tile_m, None, batch))  # (M, K, K tiles)
        gB = cute.local_tile(mB, (self.tile[1], self.tile[2]), (tile_n, None, batch))
        k_tiles = cute.size(gA, mode=[2])
        routes = (tma_route(tma_a, gA, sA), tma_route(tma_b, gB, sB))
        gLoads = mLoads[batch, tile_m, tile_n, None]
        filled = stages if cutlass.const_expr(self.fault == "overfill") else cutlass.min(stages, k_tiles)
        refilled = k_tiles + stages if cutlass.const_expr(self.fault == "refill_in_drain") else k_tiles
        if is_loader:
            for k_tile in cutlass.range(filled, unroll=1):
                self.load(routes, k_tile, full, gLoads)

        mma = self.tiled_mma()
        my_warpgroup = mma.get_slice(thread // 128 * 128)
        tCrA = mma.make_fragment_A(my_warpgroup.partition_A(sA))  # (descriptor, 1, K, stage)
        tCrB = mma.make_fragment_B(my_warpgroup.partition_B(sB))
        tCrD = mma.make_fragment_C(mma.partition_shape_C(self.tile[:2]))  # (V, 1, 1)
        tCrD.fill(0)
        mma.set(warpgroup.Field.ACCUMULATE, True)
        for k_tile in cutlass.range(k_tiles, unroll=1):
            stage, phase = k_tile % stages, k_tile // stages % 2
            cute.arch.mbarrier_wait(full + stage, phase)
            warpgroup.fence()
            cute.gemm(mma, tCrD, tCrA[None, None, None, stage], tCrB[None, None, None, stage], tCrD)
            warpgroup.commit_group()
            warpgroup.wait_group(0)
            cute.arch.mbarrier_arrive(empty + stage)
            if is_loader and k_tile + stages < refilled:
                cute.arch.mbarrier_wait(empty + stage, phase)
                self.load(routes, k_tile + stages, full, gLoads)

        if cutlass.const_expr(self.fault):
            # Nobody consumes a faulty load, and it must land before the block gives up its memory.
            for k_tile in cutlass.range(k_tiles, k_tiles + stages, unroll=1):
                if k_tile < filled or (stages <= k_tile and k_tile < refilled):
                    cute.arch.mbarrier_wait(full + k_tile % stages, k_tile // stages % 2)
        self.store(tCrD, mma.get_slice(thread), mD)

    @cute.jit
    def load(self, routes: tuple, k_tile: cutlass.Int32, full: cute.Pointer, gLoads: cute.Tensor) -> None:
        stage = k_tile % self.stages
        stage_bytes = (self.tile[0] + self.tile[1]) * self.tile[2] * element_type(self.inputs).width // 8
        if cute.arch.lane_idx() == 0:
            cute.arch.mbarrier_arrive_and_expect_tx(full + stage, stage_bytes)
            gLoads[k_tile] += 1
        cute.arch.sync_warp()  # TMA elects a lane, so the whole warp must be here
        for operand in cutlass.range_constexpr(2):
            atom, tXgX, tXsX = routes[operand]
            cute.copy(atom, tXgX[None, k_tile], tXsX[None, stage], tma_bar_ptr=full + stage)

    @cute.jit
    def store(self, tCrD: cute.Tensor, mine: cute.ThrMma, mD: cute.Tensor) -> None:
        tile_m, tile_n, batch = cute.arch.block_idx()
        tCcD = mine.partition_C(cute.make_identity_tensor(self.tile[:2]))
        for value in cutlass.range(cute.size(tCrD), unroll_full=True):
            row, column = tile_m * self.tile[0] + tCcD[value][0], tile_n * self.tile[1] + tCcD[value][1]
            if row < mD.shape[1] and column < mD.shape[2]:
                mD[batch, row, column] = tCrD[value]


def tma_route(atom: cute.CopyAtom, gX: cute.Tensor, sX: cute.Tensor) -> tuple:
    """The atom, its source as (box, K tiles) and its target as (box, stage)."""
    grouped = [cute.group_modes(tensor, 0, 2) for tensor in (sX, gX)]
    tXsX, tXgX = cpasync.tma_partition(atom, 0, cute.make_layout(1), *grouped)
    return atom, tXgX, tXsX
