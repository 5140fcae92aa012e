"""The order in which the tuned GEMM's persistent clusters take their tiles.

A cluster computes one patch of neighbouring tiles at a time. Patches are numbered down the columns of a band
that is `band` patches high, so those in flight together form a near-square and share their rows of A and B in
L2. Every other band runs backwards, and so starts on the rows of B that the band before it ended on.
"""

from typing import NamedTuple

import cutlass
import cutlass.cute as cute
from cutlass import Int32, Uint32, Uint64


class TunedPlan(NamedTuple):
    """What the host works out for all blocks. A reciprocal is `(2**32 - 1) // divisor`."""

    patches: Uint32  # in all batches together
    patches_m: Uint32
    patches_n: Uint32
    batch_reciprocal: Uint32  # of the patches in a batch
    band_reciprocal: Uint32  # of the patches in a whole band
    short_reciprocal: Uint32  # of the height of the last band, if that is short
    k_steps: Int32


class TunedSchedule(NamedTuple):
    """One block's share of the plan: patches `first`, `first + stride`, ..., `turns` in all."""

    plan: TunedPlan
    first: Uint32
    stride: Uint32
    turns: Int32
    rank: Int32  # of the block in its cluster, M fastest
    cluster: tuple[int, int]
    band: int


def tuned_plan(shape_mnl: cute.Shape, k_steps: Int32, patch: tuple[int, int], band: int) -> TunedPlan:
    """The plan for an output of this shape, in patches of `patch` elements."""
    patches_m = Uint32(cute.ceil_div(shape_mnl[0], patch[0]))
    patches_n = Uint32(cute.ceil_div(shape_mnl[1], patch[1]))
    last_height = (patches_m - Uint32(1)) % Uint32(band) + Uint32(1)
    divisors = (patches_m * patches_n, Uint32(band) * patches_n, last_height)
    by_batch, by_band, by_short = (Uint32(2**32 - 1) // divisor for divisor in divisors)
    patches = patches_m * patches_n * Uint32(shape_mnl[2])
    return TunedPlan(patches, patches_m, patches_n, by_batch, by_band, by_short, k_steps)


def tuned_clusters(plan: TunedPlan, most: int, equal_waves: bool) -> Int32:
    """How many clusters to launch. Each gets at least one patch."""
    patches = Int32(plan.patches)
    if not equal_waves:
        return cutlass.min(patches, Int32(most))
    # Equal waves take as many turns as full ones with a short last wave, and stay aligned with the bands.
    turns = (patches + most - 1) // most
    return (patches + turns - 1) // turns


def tuned_schedule(plan: TunedPlan, cluster: tuple[int, int], band: int) -> TunedSchedule:
    """The calling block's share, in a grid shaped (blocks in a cluster, clusters)."""
    rank, cluster_index, _ = cute.arch.block_idx()
    first, stride = Uint32(cluster_index), Uint32(cute.arch.grid_dim()[1])
    turns = Int32((plan.patches - first + stride - Uint32(1)) // stride)
    return TunedSchedule(plan, first, stride, turns, rank, cluster, band)


def tuned_place_in_cluster(schedule: TunedSchedule) -> tuple[Int32, Int32]:
    """The block's (M, N) position in its patch."""
    rank, (height, width) = schedule.rank, schedule.cluster
    return rank % height, (rank // height) % width


def tuned_tile_at(schedule: TunedSchedule, turn: Int32) -> tuple[Int32, Int32, Int32]:
    """The (M, N, batch) index of the block's tile in one turn.

    At a ragged edge the tile may lie wholly outside the matrix. The block still takes its turn, because its
    peers need its share of the multicast: TMA loads zeros there, and drops the store.
    """
    plan, one, band = schedule.plan, Uint32(1), Uint32(schedule.band)
    patch = schedule.first + Uint32(turn) * schedule.stride
    batch, in_batch = _tuned_divmod(patch, plan.patches_m * plan.patches_n, plan.batch_reciprocal)
    band_index, in_band = _tuned_divmod(in_batch, band * plan.patches_n, plan.band_reciprocal)

    top = band_index * band
    is_short = plan.patches_m - top < band
    column, row = _tuned_divmod(
        in_band,
        _tuned_select(is_short, plan.patches_m - top, band),
        _tuned_select(is_short, plan.short_reciprocal, Uint32((2**32 - 1) // schedule.band)),
    )
    column = _tuned_select((band_index & one) == one, plan.patches_n - one - column, column)

    place_m, place_n = tuned_place_in_cluster(schedule)
    height, width = schedule.cluster
    return Int32(top + row) * height + place_m, Int32(column) * width + place_n, Int32(batch)


def _tuned_divmod(dividend: Uint32, divisor: Uint32, reciprocal: Uint32) -> tuple[Uint32, Uint32]:
    """Divide by multiplying: a GPU's integer division is a long routine, and the tensor cores would wait."""
    estimate = Uint32((Uint64(dividend) * Uint64(reciprocal)) >> Uint64(32))  # right, or one too small
    quotient = _tuned_select(dividend - estimate * divisor >= divisor, estimate + Uint32(1), estimate)
    return quotient, dividend - quotient * divisor


def _tuned_select(condition: cutlass.Boolean, if_true: Uint32, if_false: Uint32) -> Uint32:
    return Uint32(cutlass.select_(condition, if_true, if_false))
