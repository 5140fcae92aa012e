"""The ring of shared-memory stages between the tuned GEMM's producer and its consumers.

Both sides count K steps from the start of the kernel, across tiles. Step `s` uses stage `s % stages`, for the
`s // stages`-th time, so the count is all the state there is.
"""

from typing import NamedTuple

import cutlass
import cutlass.cute as cute
from cutlass import Int32, Uint32


class TunedRing(NamedTuple):
    """Two mbarriers for each stage."""

    full: cute.Pointer  # completes when the stage's bytes have landed, whichever block sent them
    empty: cute.Pointer  # completes when every consumer warp in the cluster has read its own copy
    stages: int
    cluster_size: int


@cute.jit
def tuned_init_ring(ring: TunedRing, consumer_warps: int) -> None:
    """Set up the barriers. One warp calls this, and the cluster synchronises before any is used."""
    with cute.arch.elect_one():
        for stage in cutlass.range_constexpr(ring.stages):
            cute.arch.mbarrier_init(ring.full + stage, 1)
            cute.arch.mbarrier_init(ring.empty + stage, consumer_warps * ring.cluster_size)
    cute.arch.mbarrier_init_fence()


def tuned_stage_of(ring: TunedRing, step: Int32) -> Int32:
    return Int32(Uint32(step) % Uint32(ring.stages))


def _tuned_phase_of(ring: TunedRing, step: Int32) -> Int32:
    return Int32(Uint32(step) // Uint32(ring.stages)) & 1


def tuned_wait_full(ring: TunedRing, step: Int32) -> None:
    """Wait until this step's A and B can be read."""
    cute.arch.mbarrier_wait(ring.full + tuned_stage_of(ring, step), _tuned_phase_of(ring, step))


def tuned_wait_empty(ring: TunedRing, step: Int32) -> None:
    """Wait until this step's stage can be overwritten, in every block of the cluster."""
    # The phase before a new barrier's first counts as complete, so the first lap does not wait.
    cute.arch.mbarrier_wait(ring.empty + tuned_stage_of(ring, step), _tuned_phase_of(ring, step) ^ 1)


@cute.jit
def tuned_release(ring: TunedRing, step: Int32) -> None:
    """Tell each producer in the cluster that this warp has read the step's stage: lane i tells block i."""
    barrier = ring.empty + tuned_stage_of(ring, step)
    lane = cute.arch.lane_idx()
    if lane < ring.cluster_size:
        cute.arch.mbarrier_arrive(barrier, lane if cutlass.const_expr(ring.cluster_size > 1) else None)
