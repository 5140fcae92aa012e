"""Every block follows a persistent tile scheduler, and marks the tiles that it is given.

A visit adds 10,000, 100 for each tile that the block had before, and the number of its cluster. No cluster is
launched, as the schedulers only count blocks. Needs sm_80.
"""

import ctypes
import functools
import math
from dataclasses import dataclass
from typing import Any
from unittest import mock

import cutlass
import cutlass.cute as cute
from cutlass import utils
from cutlass.cute.runtime import make_ptr


@dataclass(frozen=True)
class TileWalk:
    cluster: tuple[int, int]
    swizzle: int
    along_m: bool
    most_clusters: int
    endless: bool = False  # the scheduler whose outer extent only the kernel knows

    def plan(self, mVisits: cute.Tensor) -> tuple[Any, Any]:
        """The scheduler's parameters, and the grid. `mVisits` is (L, N, M)."""
        options = (self.swizzle, self.along_m)
        params = utils.PersistentTileSchedulerParams(mVisits.shape[::-1], (*self.cluster, 1), *options)
        return params, utils.StaticPersistentTileScheduler.get_grid_shape(params, self.most_clusters)

    def scheduler(self, params: Any, block: Any, grid: Any) -> Any:
        if self.endless:
            return utils.StaticPersistentRuntimeTileScheduler.create(
                params, block, grid, int(not self.along_m)
            )
        return utils.StaticPersistentTileScheduler.create(params, block, grid)

    def has_work(self, work: Any, mVisits: cute.Tensor) -> Any:
        outer = int(self.along_m)
        return work.tile_idx[outer] < mVisits.shape[2 - outer] if self.endless else work.is_valid_tile

    @cute.jit
    def walk(self, params: Any, block: Any, grid: Any, mVisits: cute.Tensor) -> None:
        scheduler = self.scheduler(params, block, grid)
        work = scheduler.initial_work_tile_info()
        while self.has_work(work, mVisits):
            m, n, batch = work.tile_idx
            if m < mVisits.shape[2] and n < mVisits.shape[1] and batch < mVisits.shape[0]:
                mVisits[batch, n, m] += 10_000 + 100 * scheduler.num_tiles_executed + block[2]
            scheduler.advance_to_next_work()
            work = scheduler.get_current_work()

    @cute.jit
    def __call__(self, mVisits: cute.Tensor) -> None:
        params, grid = self.plan(mVisits)
        self.kernel(params, mVisits).launch(grid=grid, block=(32, 1, 1))

    @cute.kernel
    def kernel(self, params: Any, mVisits: cute.Tensor) -> None:
        """The whole warp must follow the scheduler. Only lane 0 marks tiles: the others see no batch."""
        batches = mVisits.shape[0] if cute.arch.lane_idx() == 0 else cutlass.Int32(0)
        own = cute.make_layout((batches, *mVisits.shape[1:]), stride=mVisits.stride)
        self.walk(
            params, cute.arch.block_idx(), cute.arch.grid_dim(), cute.make_tensor(mVisits.iterator, own)
        )


@cute.jit
def walk_block_by_block(walk: cutlass.Constexpr, words: cute.Pointer, shape: Any) -> None:
    mGrid = cute.make_tensor(words, 3)
    mVisits = cute.make_tensor(words + 3, cute.make_ordered_layout(shape[::-1], (2, 1, 0)))
    params, grid = walk.plan(mVisits)
    mGrid[0], mGrid[1], mGrid[2] = grid
    for block in range(cute.size(grid)):
        place = (block % grid[0], block // grid[0] % grid[1], block // (grid[0] * grid[1]))
        walk.walk(params, place, grid, mVisits)


@functools.cache
def compiled_walk(walk: TileWalk) -> Any:
    # The scheduler tells the compiler that a value is the same in every lane, which a CPU has no way to say.
    with mock.patch.object(cute.arch, "make_warp_uniform", lambda value, **_: value):
        return cute.compile(walk_block_by_block, walk, make_ptr(cutlass.Int32, 0), (cutlass.Int32(1),) * 3)


def tiles_walked(options: tuple[Any, ...], shape: tuple[int, int, int]) -> tuple[list[int], list[int]]:
    """The grid and the visits, with M fastest, as the same code gives them on the CPU."""
    words = (ctypes.c_int32 * (3 + math.prod(shape)))()
    start = make_ptr(cutlass.Int32, ctypes.addressof(words))
    compiled_walk(TileWalk(*options))(start, tuple(map(cutlass.Int32, shape)))
    return words[:3], words[3:]
