"""Warps that hand each tile on in a fixed order, by PipelineOrder or by named barriers."""

from dataclasses import dataclass
from typing import Any

import cutlass
import cutlass.cute as cute
from cutlass import pipeline

from kernels.staging.ring import shared_stages, thread_group


@dataclass(frozen=True)
class OrderedRelay:
    """Warp 0 loads a tile, each later warp triples it and adds its own number, and the last stores it.

    Needs sm_90, for the DSL's mbarriers.
    """

    stages: int
    warps: int

    @cute.jit
    def __call__(self, mIn: cute.Tensor, mOut: cute.Tensor) -> None:
        self.kernel(mIn, mOut).launch(grid=(1, 1, 1), block=(32 * self.warps, 1, 1))

    @cute.kernel
    def kernel(self, mIn: cute.Tensor, mOut: cute.Tensor) -> None:
        warp, lane = cute.arch.make_warp_uniform(cute.arch.warp_idx()), cute.arch.lane_idx()
        sRing = shared_stages(1, self.stages)[None, 0, None]
        order = pipeline.PipelineOrder.create(
            barrier_storage=cute.arch.alloc_smem(cutlass.Int64, self.stages * self.warps),
            depth=self.stages,
            length=self.warps,
            group_id=warp,
            producer_group=thread_group(32),
        )
        for tile in cutlass.range_constexpr(mIn.shape[0]):
            order.wait()
            word = mIn[tile, lane] if warp == 0 else 3 * sRing[lane, tile % self.stages] + warp
            sRing[lane, tile % self.stages] = word
            if warp == self.warps - 1:
                mOut[tile, lane] = word
            order.arrive()


@dataclass(frozen=True)
class NamedRelay:
    """Warp 0 passes each tile to warp 1, with its lanes reversed. Warp 2 takes no part. Needs sm_80.

    A stage has two barriers: one says that it is full, and the other that it is empty.
    """

    stages: int
    arriving: str  # a method of NamedBarrier, or a function as "pipeline.arrive"
    waiting: str

    @cute.jit
    def __call__(self, mIn: cute.Tensor, mOut: cute.Tensor) -> None:
        self.kernel(mIn, mOut).launch(grid=(1, 1, 1), block=(96, 1, 1))

    @cute.kernel
    def kernel(self, mIn: cute.Tensor, mOut: cute.Tensor) -> None:
        warp, lane = cute.arch.make_warp_uniform(cute.arch.warp_idx()), cute.arch.lane_idx()
        sRing, tiles = shared_stages(1, self.stages)[None, 0, None], mIn.shape[0]
        if warp == 0:
            for tile in cutlass.range_constexpr(tiles):
                if cutlass.const_expr(tile >= self.stages):
                    self.meet(self.waiting, tile, is_full=False)
                sRing[31 - lane, tile % self.stages] = mIn[tile, lane]
                self.meet(self.arriving, tile, is_full=True)
        if warp == 1:
            for tile in cutlass.range_constexpr(tiles):
                self.meet(self.waiting, tile, is_full=True)
                mOut[tile, lane] = sRing[lane, tile % self.stages]
                if cutlass.const_expr(tile + self.stages < tiles):
                    self.meet(self.arriving, tile, is_full=False)
        pipeline.agent_sync(
            pipeline.Agent.ThreadBlock
        )  # warp 2 stays, so a barrier that counts it never opens

    def meet(self, how: str, tile: int, is_full: bool) -> Any:
        number = 15 - 2 * (tile % self.stages) - is_full
        if how.startswith("pipeline."):
            return getattr(pipeline, how.removeprefix("pipeline."))(number, 64)
        return getattr(pipeline.NamedBarrier(barrier_id=number, num_threads=64), how)()
