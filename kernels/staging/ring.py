"""A ring of stages in shared memory: warp 0 fills each, and two more warps read it and give it back.

A subclass makes the pipeline, and says how a stage is filled. `mOut[block, consumer, tile]` is the sum of the
rows of that tile's stage, with the lanes reversed, so that each lane reads what another wrote.
"""

from dataclasses import dataclass
from typing import Any

import cutlass
import cutlass.cute as cute
from cutlass import pipeline

RING_CONSUMERS = 2  # warps
RING_THREADS = 32 * (1 + RING_CONSUMERS)


def thread_group(threads: int) -> Any:
    return pipeline.CooperativeGroup(pipeline.Agent.Thread, threads)


def shared_stages(rows: int, stages: int) -> cute.Tensor:
    """As (lane, row, stage)."""
    start = cute.arch.alloc_smem(cutlass.Int32, 32 * rows * stages, alignment=128)
    return cute.make_tensor(start, cute.make_layout((32, rows, stages)))


@dataclass(frozen=True)
class StageRing:
    stages: int
    # "states": the pipeline's own methods. "tokens": the same, after a try. "handles": a participant's handle
    # commits or releases. "participants": it does so itself. "returned": it is given the handle back.
    style: str

    def fill(self, sources: Any, sRing: cute.Tensor, tile: Any, stage: Any, barrier: cute.Pointer) -> None:
        raise NotImplementedError

    @cute.jit
    def take_roles(self, ring: Any, sources: Any, sRing: cute.Tensor, mOut: cute.Tensor) -> None:
        warp = cute.arch.make_warp_uniform(cute.arch.warp_idx())
        tiles = mOut.shape[2]
        block = cute.arch.block_idx()[0] + cute.arch.grid_dim()[0] * cute.arch.block_idx()[1]
        if cutlass.const_expr(self.style in ("states", "tokens")):
            if warp == 0:
                self.produce_by_state(ring, sources, sRing, tiles)
            else:
                self.consume_by_state(ring, sRing, mOut[block, warp - 1, None, None])
        else:
            producer, consumer = ring.make_participants()
            if warp == 0:
                self.produce_as_participant(producer, sources, sRing, tiles)
            else:
                self.consume_as_participant(consumer, sRing, mOut[block, warp - 1, None, None])

    @cute.jit
    def produce_by_state(self, ring: Any, sources: Any, sRing: cute.Tensor, tiles: cutlass.Constexpr) -> None:
        state = pipeline.make_pipeline_state(pipeline.PipelineUserType.Producer, self.stages)
        for _ in cutlass.range(tiles, unroll=1):
            token = ring.producer_try_acquire(state) if cutlass.const_expr(self.style == "tokens") else None
            ring.producer_acquire(state, token)
            self.fill(sources, sRing, state.count, state.index, ring.producer_get_barrier(state))
            ring.producer_commit(state)
            state.advance()
        ring.producer_tail(state)  # the block outlives the last release, which may come from a peer

    @cute.jit
    def consume_by_state(self, ring: Any, sRing: cute.Tensor, gOut: cute.Tensor) -> None:
        state = pipeline.make_pipeline_state(pipeline.PipelineUserType.Consumer, self.stages)
        for _ in cutlass.range(gOut.shape[0], unroll=1):
            token = ring.consumer_try_wait(state) if cutlass.const_expr(self.style == "tokens") else None
            ring.consumer_wait(state, token)
            self.drain(sRing, gOut, state.count, state.index)
            ring.consumer_release(state)
            state.advance()

    @cute.jit
    def produce_as_participant(
        self, producer: Any, sources: Any, sRing: cute.Tensor, tiles: cutlass.Constexpr
    ) -> None:
        for _ in cutlass.range(tiles, unroll=1):
            if cutlass.const_expr(self.style == "participants"):
                handle = producer.acquire()
                self.fill(sources, sRing, handle.count, handle.index, handle.barrier)
                producer.commit()
                producer.advance()
            else:
                handle = producer.acquire_and_advance(producer.try_acquire())
                self.fill(sources, sRing, handle.count, handle.index, handle.barrier)
                if cutlass.const_expr(self.style == "handles"):
                    handle.commit()
                else:
                    producer.commit(handle)
        producer.tail()

    @cute.jit
    def consume_as_participant(self, consumer: Any, sRing: cute.Tensor, gOut: cute.Tensor) -> None:
        for _ in cutlass.range(gOut.shape[0], unroll=1):
            if cutlass.const_expr(self.style == "participants"):
                handle = consumer.wait()
                self.drain(sRing, gOut, handle.count, handle.index)
                consumer.release()
                consumer.advance()
            else:
                handle = consumer.wait_and_advance(consumer.try_wait())
                self.drain(sRing, gOut, handle.count, handle.index)
                if cutlass.const_expr(self.style == "handles"):
                    handle.release()
                else:
                    consumer.release(handle)

    def drain(self, sRing: cute.Tensor, gOut: cute.Tensor, tile: Any, stage: Any) -> None:
        lane = cute.arch.lane_idx()
        gOut[tile, lane] = sum(sRing[31 - lane, row, stage] for row in range(sRing.shape[1]))
        cute.arch.sync_warp()  # one lane may release the stage for all
