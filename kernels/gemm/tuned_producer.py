"""The tuned GEMM's producer: one warp that keeps the ring full, with TMA loads.

Blocks of a cluster that need the same tile of A, or of B, each load a slice of it and multicast that slice.
"""

from typing import NamedTuple

import cutlass
import cutlass.cute as cute
from cutlass import Int16, Int32
from cutlass.cute.nvgpu import cpasync

from kernels.gemm.tuned_ring import TunedRing, tuned_stage_of, tuned_wait_empty
from kernels.gemm.tuned_schedule import TunedSchedule, tuned_place_in_cluster, tuned_tile_at


class TunedLoad(NamedTuple):
    """One block's slice of every tile of an operand."""

    atom: cute.CopyAtom
    tXgX: cute.Tensor  # (TMA, tiles along M or N, K steps, batches)
    tXsX: cute.Tensor  # (TMA, stages)
    receivers: Int16 | None  # bit i: block i of the cluster gets the slice; None without multicast


def tuned_loads(
    schedule: TunedSchedule,
    atom_a: cute.CopyAtom,
    mA: cute.Tensor,
    sA: cute.Tensor,
    atom_b: cute.CopyAtom,
    mB: cute.Tensor,
    sB: cute.Tensor,
) -> tuple[TunedLoad, TunedLoad]:
    """The block's slices of A, which a row of the cluster shares, and of B, which a column shares."""
    height, width = schedule.cluster
    place_m, place_n = tuned_place_in_cluster(schedule)
    first_row = sum(1 << (height * column) for column in range(width))
    first_column = (1 << height) - 1
    return (
        _tuned_load(atom_a, mA, sA, place_n, width, Int32(first_row) << place_m),
        _tuned_load(atom_b, mB, sB, place_m, height, Int32(first_column) << (height * place_n)),
    )


def _tuned_load(
    atom: cute.CopyAtom, mX: cute.Tensor, sX: cute.Tensor, place: Int32, sharers: int, receivers: Int32
) -> TunedLoad:
    tile = (cute.size(sX, mode=[0]), cute.size(sX, mode=[1]))
    gX = cute.local_tile(mX, tile, (None, None, None))  # (rows, K, tiles, K steps, batches)
    tXsX, tXgX = cpasync.tma_partition(
        atom, place, cute.make_layout(sharers), cute.group_modes(sX, 0, 2), cute.group_modes(gX, 0, 2)
    )
    return TunedLoad(atom, tXgX, tXsX, Int16(receivers) if sharers > 1 else None)


def _tuned_start_load(load: TunedLoad, source: cute.Coord, stage: Int32, full: cute.Pointer) -> None:
    multicast = {} if load.receivers is None else {"mcast_mask": load.receivers}
    cute.copy(load.atom, load.tXgX[(None, *source)], load.tXsX[None, stage], tma_bar_ptr=full, **multicast)


@cute.jit
def tuned_produce(
    schedule: TunedSchedule,
    ring: TunedRing,
    load_a: TunedLoad,
    load_b: TunedLoad,
    stage_bytes: int,
    alternate_k: bool,
    early_launch: bool,
) -> None:
    """Load every K step of every tile of this block."""
    k_steps = schedule.plan.k_steps
    if cutlass.const_expr(early_launch):
        # Protects A, B and D until the previous kernel has ended: every store follows a load.
        cute.arch.griddepcontrol_wait()
        cute.arch.griddepcontrol_launch_dependents()

    for turn in cutlass.range(schedule.turns, unroll=1):
        m, n, batch = tuned_tile_at(schedule, turn)
        # Odd turns walk K backwards, and so begin with what the turn before left in L2.
        backwards = turn & int(alternate_k)
        first_k, direction = backwards * (k_steps - 1), 1 - 2 * backwards
        for index in cutlass.range(k_steps, unroll=1):
            step, k = turn * k_steps + index, first_k + direction * index
            stage = tuned_stage_of(ring, step)
            # Protects the stage's last contents, here and in the peers that our multicast writes to.
            tuned_wait_empty(ring, step)
            with cute.arch.elect_one():
                # A whole stage: the peers' slices, and zeros from outside the matrix, count too.
                cute.arch.mbarrier_arrive_and_expect_tx(ring.full + stage, stage_bytes)
            _tuned_start_load(load_a, (m, k, batch), stage, ring.full + stage)
            _tuned_start_load(load_b, (n, k, batch), stage, ring.full + stage)

    if cutlass.const_expr(ring.cluster_size > 1):
        # Protects our barriers: the block must outlive the last arrival from a peer's consumers.
        for index in cutlass.range(ring.stages, unroll=1):
            tuned_wait_empty(ring, schedule.turns * k_steps + index)
