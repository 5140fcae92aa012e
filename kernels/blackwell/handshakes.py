"""One turn of each of Blackwell's pipelines, and of its allocator of tensor memory.

One thread plays every part, so these are compiled and never launched. Their barriers lie at a fixed address.
"""

from dataclasses import dataclass
from typing import Any

import cutlass
import cutlass.cute as cute
from cutlass import pipeline

from kernels.blackwell.batch import fixed_pointer
from kernels.compat.blackwell import tmem_allocator

BARRIERS, TMEM_SLOT = 2048, 3072  # addresses in shared memory
HANDSHAKE_STAGES, STAGE_BYTES = 2, 640
PRODUCERS, CONSUMERS = 3, 5


@dataclass(frozen=True)
class Handshake:
    kind: str  # a class of `cutlass.pipeline`
    ctas: int  # that share an MMA
    mmas: tuple[int, int]  # of a cluster, along M and N
    shared: tuple[int, int] = (1, 1)  # whether A, and whether B, is multicast

    @cute.jit
    def __call__(self) -> None:
        cluster = (self.ctas * self.mmas[0], self.mmas[1], 1)
        self.kernel().launch(grid=cluster, block=(32, 1, 1), cluster=cluster)

    @cute.kernel
    def kernel(self) -> None:
        ring = self.make_ring()
        filling = self.second_stage("Producer")
        draining = self.second_stage("Consumer")
        ring.producer_acquire(filling)
        ring.producer_commit(filling)
        ring.consumer_wait(draining)
        ring.consumer_release(draining)

    def make_ring(self) -> Any:
        loads = {"tx_count": STAGE_BYTES, "mcast_mode_mn": self.shared} if "Tma" in self.kind else {}
        return getattr(pipeline, self.kind).create(
            num_stages=HANDSHAKE_STAGES,
            producer_group=pipeline.CooperativeGroup(pipeline.Agent.Thread, PRODUCERS),
            consumer_group=pipeline.CooperativeGroup(pipeline.Agent.Thread, CONSUMERS),
            barrier_storage=fixed_pointer(cutlass.Int64, BARRIERS, "smem"),
            cta_layout_vmnk=cute.make_layout((self.ctas, *self.mmas, 1)),
            **loads,
        )

    def second_stage(self, role: str) -> Any:
        state = pipeline.make_pipeline_state(pipeline.PipelineUserType[role], HANDSHAKE_STAGES)
        state.advance()
        return state


@dataclass(frozen=True)
class TmemLease:
    ctas: int
    columns: int
    warp: int  # that allocates

    @cute.jit
    def __call__(self) -> None:
        self.kernel().launch(grid=(4, 1, 1), block=(64, 1, 1), cluster=(4, 1, 1))

    @cute.kernel
    def kernel(self) -> None:
        allocator = tmem_allocator()(
            fixed_pointer(cutlass.Int32, TMEM_SLOT, "smem"),
            barrier_for_retrieve=pipeline.NamedBarrier(barrier_id=1, num_threads=64),
            allocator_warp_id=self.warp,
            is_two_cta=self.ctas == 2,
            two_cta_tmem_dealloc_mbar_ptr=fixed_pointer(cutlass.Int64, BARRIERS, "smem"),
        )
        allocator.allocate(self.columns)
        allocator.wait_for_alloc()
        start = allocator.retrieve_ptr(cutlass.Float32)
        allocator.relinquish_alloc_permit()
        allocator.free(start)
