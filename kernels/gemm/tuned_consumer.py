"""The tuned GEMM's consumers: two warpgroups, each multiplying 64 rows of the tile with WGMMA.

A finished tile is rounded into spare registers, and stored piece by piece between the K steps of the next.
So the tensor cores pause only for the rounding, and the writes reach memory spread out, not in one burst.
"""

from typing import NamedTuple

import cutlass
import cutlass.cute as cute
from cutlass import Int32
from cutlass.cute.nvgpu import warpgroup

from kernels.gemm.tuned_epilogue import (
    TunedStore,
    tuned_finish_stores,
    tuned_round,
    tuned_store_piece,
    tuned_store_tile,
)
from kernels.gemm.tuned_ring import TunedRing, tuned_release, tuned_stage_of, tuned_wait_full
from kernels.gemm.tuned_schedule import TunedSchedule, tuned_tile_at


class TunedProduct(NamedTuple):
    """One warpgroup's operands."""

    tiled_mma: cute.TiledMma
    tCrA: cute.Tensor  # (MMA, 1, WGMMAs in a step, stages): descriptors
    tCrB: cute.Tensor  # (MMA, 1, WGMMAs in a step, stages): descriptors
    tCrC: cute.Tensor  # (MMA, 1, 1): accumulators


def tuned_product(
    tiled_mma: cute.TiledMma, sA: cute.Tensor, sB: cute.Tensor, tile: tuple[int, int], group_index: Int32
) -> TunedProduct:
    # Slicing at the warpgroup's first thread keeps the descriptors in uniform registers.
    group_mma = tiled_mma.get_slice(group_index * 128)
    return TunedProduct(
        tiled_mma,
        tiled_mma.make_fragment_A(group_mma.partition_A(sA)),
        tiled_mma.make_fragment_B(group_mma.partition_B(sB)),
        cute.make_rmem_tensor(tiled_mma.partition_shape_C(tile), cutlass.Float32),
    )


def _tuned_start_step(product: TunedProduct, ring: TunedRing, step: Int32, starts_tile: bool) -> None:
    """Issue one K step as one WGMMA group. A tile's first WGMMA overwrites the accumulators."""
    _, tCrA, tCrB, tCrC = product
    # An atom of its own, because `set` rebinds a value that must not escape the loop it was made in.
    atom = cute.make_mma_atom(product.tiled_mma.op)
    stage = tuned_stage_of(ring, step)
    # Protects the WGMMAs from reading the stage before its loads have landed.
    tuned_wait_full(ring, step)
    warpgroup.fence()
    for k in range(cute.size(tCrA, mode=[2])):
        atom.set(warpgroup.Field.ACCUMULATE, k > 0 or not starts_tile)
        cute.gemm(atom, tCrC, tCrA[None, None, k, stage], tCrB[None, None, k, stage], tCrC)
    warpgroup.commit_group()


@cute.jit
def _tuned_run_steps(product: TunedProduct, ring: TunedRing, begin: Int32, end: Int32) -> None:
    """Issue steps `begin` to `end - 1`, each while the one before it is still running."""
    for step in cutlass.range(begin, end, unroll=1):
        _tuned_start_step(product, ring, step, starts_tile=False)
        # Protects the previous step's stage from the producer, until its WGMMAs have read it.
        warpgroup.wait_group(1)
        tuned_release(ring, step - 1)


@cute.jit
def tuned_consume(
    schedule: TunedSchedule, ring: TunedRing, product: TunedProduct, store: TunedStore, defer_store: bool
) -> None:
    """Compute and store this warpgroup's rows of every tile of this block."""
    k_steps = schedule.plan.k_steps
    rounded_tile = (Int32(0), Int32(0), Int32(0))  # where the store's registers belong, after the first turn
    for turn in cutlass.range(schedule.turns, unroll=1):
        first = turn * k_steps
        _tuned_start_step(product, ring, first, starts_tile=True)

        if cutlass.const_expr(defer_store):
            # A share of the remaining steps goes before each piece, and one more share after the last.
            share = (k_steps - 1) // (store.pieces + 1)
            for piece in cutlass.range_constexpr(store.pieces):
                begin = first + 1 + piece * share
                _tuned_run_steps(product, ring, begin, begin + share)
                if turn > 0:
                    tuned_store_piece(store, rounded_tile, piece)
            _tuned_run_steps(product, ring, first + 1 + store.pieces * share, first + k_steps)
        else:
            _tuned_run_steps(product, ring, first + 1, first + k_steps)

        rounded_tile = tuned_tile_at(schedule, turn)
        # Protects the accumulators from the rounding, and the last stage from the producer.
        warpgroup.wait_group(0)
        tuned_release(ring, first + k_steps - 1)
        tuned_round(store, product.tCrC)
        if cutlass.const_expr(not defer_store):
            tuned_store_tile(store, rounded_tile)

    if cutlass.const_expr(defer_store):
        tuned_store_tile(store, rounded_tile)
    tuned_finish_stores()
