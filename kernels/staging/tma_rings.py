"""PipelineTmaAsync and PipelineTmaStore. Needs sm_90. Every TMA instruction moves one row of 32 words."""

from dataclasses import dataclass
from typing import Any

import cutlass
import cutlass.cute as cute
from cutlass import pipeline
from cutlass.cute.nvgpu import cpasync

from kernels.compat.common import fence_async_proxy
from kernels.staging.ring import RING_CONSUMERS, RING_THREADS, StageRing, shared_stages, thread_group


def tma_of_rows(op: Any, mX: cute.Tensor, rows: int) -> tuple[cute.CopyAtom, cute.Tensor]:
    """For tiles of so many rows. A multicast has a block for each row."""
    words = cute.make_tensor(mX.iterator, cute.make_layout((cute.size(mX),)))
    return tuple(cpasync.make_tiled_tma_atom(op, words, cute.make_layout((32 * rows,)), (32 * rows,), rows))


@dataclass(frozen=True)
class TmaLoadRing(StageRing):
    """As in a GEMM: the blocks of a cluster's row share a tile of A, and those of a column a tile of B.

    `mA[m, tile]` and `mB[n, tile]` have a row for each block that shares them, which loads it for all.
    """

    cluster: tuple[int, int]
    operands: str = "AB"  # those that are loaded
    # "threads": the kernel counts the releases of a stage. "warps": the pipeline does.
    # "deferred": the kernel syncs after `create`.
    setup: str = "threads"

    @property
    def sharing(self) -> list[int]:
        """How many blocks share a tile of each operand that is loaded."""
        return [self.cluster[name == "A"] for name in self.operands]

    def describe(self, mA: cute.Tensor, mB: cute.Tensor) -> list[Any]:
        ops = cpasync.CopyBulkTensorTileG2SOp, cpasync.CopyBulkTensorTileG2SMulticastOp
        named = zip(self.operands, self.sharing, strict=True)
        return [tma_of_rows(ops[peers > 1](), mA if name == "A" else mB, peers) for name, peers in named]

    @cute.jit
    def __call__(self, mA: cute.Tensor, mB: cute.Tensor, mOut: cute.Tensor) -> None:
        blocks = (*self.cluster, 1)
        self.kernel(self.describe(mA, mB), mOut).launch(
            grid=blocks, block=(RING_THREADS, 1, 1), cluster=blocks
        )

    @cute.kernel
    def kernel(self, loads: list[Any], mOut: cute.Tensor) -> None:
        sRing = shared_stages(sum(self.sharing), self.stages)
        self.take_roles(self.make_ring(), (loads, mOut.shape[2]), sRing, mOut)

    def make_ring(self) -> Any:
        peers = 1 + sum(count - 1 for count in self.sharing)
        counting: dict[str, Any] = {"consumer_group": thread_group(peers * RING_CONSUMERS)}
        if self.setup == "warps":
            warps = pipeline.CooperativeGroup(pipeline.Agent.Warp, RING_CONSUMERS)
            counting = {"consumer_group": warps, "enable_multicast_signaling": True}
        ring = pipeline.PipelineTmaAsync.create(
            barrier_storage=cute.arch.alloc_smem(cutlass.Int64, 2 * self.stages),
            num_stages=self.stages,
            producer_group=thread_group(1),
            tx_count=128 * sum(self.sharing),
            cta_layout_vmnk=cute.make_layout((1, *self.cluster, 1)),
            mcast_mode_mn=(int("A" in self.operands), int("B" in self.operands)),
            defer_sync=self.setup == "deferred",
            **counting,
        )
        if self.setup == "deferred":
            pipeline.pipeline_init_arrive(self.cluster)
            pipeline.pipeline_init_wait(self.cluster)
        return ring

    def fill(self, sources: Any, sRing: cute.Tensor, tile: Any, stage: Any, barrier: cute.Pointer) -> None:
        (loads, tiles), start = sources, sRing[None, None, stage].iterator
        blocks, place = cute.make_layout((1, *self.cluster, 1)), cute.arch.block_idx()[:2]
        for name, peers, (tma, mX) in zip(self.operands, self.sharing, loads, strict=True):
            along = int(name == "A")
            sX, gX = cute.make_tensor(start, (32 * peers,)), cute.zipped_divide(mX, (32 * peers,))
            tXsX, tXgX = cpasync.tma_partition(tma, place[along], cute.make_layout(peers), sX, gX)
            sharers = cpasync.create_tma_multicast_mask(blocks, (0, *place, 0), 1 + along)
            mask = {"mcast_mask": sharers} if peers > 1 else {}
            cute.copy(tma, tXgX[None, place[1 - along] * tiles + tile], tXsX, tma_bar_ptr=barrier, **mask)
            start += 32 * peers


@dataclass(frozen=True)
class TmaStoreRing:
    """One warp writes each tile into the next stage, with its lanes reversed, and TMA stores it."""

    stages: int

    @cute.jit
    def __call__(self, mIn: cute.Tensor, mOut: cute.Tensor) -> None:
        store = tma_of_rows(cpasync.CopyBulkTensorTileS2GOp(), mOut, 1)
        self.kernel(mIn, *store).launch(grid=(1, 1, 1), block=(32, 1, 1))

    @cute.kernel
    def kernel(self, mIn: cute.Tensor, tma: cute.CopyAtom, mOut: cute.Tensor) -> None:
        ring = pipeline.PipelineTmaStore.create(num_stages=self.stages, producer_group=thread_group(32))
        lane, sRing = cute.arch.lane_idx(), shared_stages(1, self.stages)[None, 0, None]
        tXsX, tXgX = cpasync.tma_partition(
            tma, 0, cute.make_layout(1), sRing, cute.zipped_divide(mOut, (32,))
        )
        for tile in cutlass.range(mIn.shape[0], unroll=1):
            sRing[31 - lane, tile % self.stages] = mIn[tile, lane]
            fence_async_proxy()
            cute.arch.sync_warp()  # the stage is whole before TMA reads it
            cute.copy(tma, tXsX[None, tile % self.stages], tXgX[None, tile])
            ring.producer_commit()
            ring.producer_acquire()
            cute.arch.sync_warp()  # only the lane that stored knows that the next stage is free
        ring.producer_tail()
