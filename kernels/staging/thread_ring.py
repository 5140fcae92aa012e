"""PipelineAsync, whose producer stores each word itself, and PipelineCpAsync, whose producer uses cp.async.

Needs sm_90, for the DSL's mbarriers.
"""

from dataclasses import dataclass
from typing import Any

import cutlass
import cutlass.cute as cute
from cutlass import pipeline
from cutlass.cute.nvgpu import cpasync

from kernels.staging.ring import RING_CONSUMERS, RING_THREADS, StageRing, shared_stages, thread_group


@dataclass(frozen=True)
class ThreadRing(StageRing):
    kind: str  # the class's name
    # "threads" and "warps": the agent that the groups count. "deferred": the kernel syncs after `create`.
    # "reserved": the pipeline finds room for its own barriers.
    setup: str = "threads"

    @cute.jit
    def __call__(self, mIn: cute.Tensor, mOut: cute.Tensor) -> None:
        self.kernel(mIn, mOut).launch(grid=(1, 1, 1), block=(RING_THREADS, 1, 1))

    @cute.kernel
    def kernel(self, mIn: cute.Tensor, mOut: cute.Tensor) -> None:
        self.take_roles(self.make_ring(), mIn, shared_stages(1, self.stages), mOut)

    def make_ring(self) -> Any:
        groups = [
            pipeline.CooperativeGroup(pipeline.Agent.Warp, n)
            if self.setup == "warps"
            else thread_group(32 * n)
            for n in (1, RING_CONSUMERS)
        ]
        barriers = None if self.setup == "reserved" else cute.arch.alloc_smem(cutlass.Int64, 2 * self.stages)
        ring = getattr(pipeline, self.kind).create(
            barrier_storage=barriers,
            num_stages=self.stages,
            producer_group=groups[0],
            consumer_group=groups[1],
            defer_sync=self.setup == "deferred",
        )
        if self.setup == "deferred":
            pipeline.pipeline_init_arrive()
            pipeline.pipeline_init_wait()
        return ring

    def fill(self, sources: Any, sRing: cute.Tensor, tile: Any, stage: Any, barrier: cute.Pointer) -> None:
        lane = cute.arch.lane_idx()
        if self.kind == "PipelineAsync":
            sRing[lane, 0, stage] = sources[tile, lane]
        else:
            atom = cute.make_copy_atom(cpasync.CopyG2SOp(), cutlass.Int32, num_bits_per_copy=32)
            rows = sources[tile, None], sRing[None, 0, stage]
            cute.copy_atom_call(atom, *(cute.make_tensor(row.iterator + lane, (1,)) for row in rows))
