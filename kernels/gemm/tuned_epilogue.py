"""The tuned GEMM's epilogue: registers -> stmatrix -> swizzled shared memory -> TMA store.

A warp holds 16 rows of the tile. It stores them itself, in pieces 64 columns wide and through buffers of its
own, so it never waits for another warp.
"""

from typing import NamedTuple

import cutlass.cute as cute
from cutlass import Int32, Int64
from cutlass.cute.nvgpu import cpasync, warp

from kernels.compat.common import fence_async_proxy

TUNED_PIECE = (16, 64)  # a row of 16-bit values fills the 128-byte swizzle
TUNED_PIECE_BUFFERS = 2
TUNED_EVICT_FIRST = 0x12F0_0000_0000_0000  # the L2 cache policy, as TMA takes it


class TunedStore(NamedTuple):
    """One warp's path from its registers to D."""

    stmatrix: cute.TiledCopy
    tRrD: cute.Tensor  # (stmatrix, 1, stmatrices in a piece, pieces): the tile, rounded to D's type
    tRsD: cute.Tensor  # (stmatrix, 1, stmatrices in a piece, buffers)
    atom: cute.CopyAtom
    tDsD: cute.Tensor  # (TMA, buffers)
    tDgD: cute.Tensor  # (TMA, pieces along M, pieces along N, batches)
    warp_index: Int32  # among the consumers
    warps: int
    pieces: int  # in the warp's rows of one tile
    evict_first: bool


def tuned_store(
    atom: cute.CopyAtom,
    mD: cute.Tensor,
    sD: cute.Tensor,
    tile: tuple[int, int],
    warp_index: Int32,
    evict_first: bool,
) -> TunedStore:
    """Partition D and the buffers `sD`, shaped (rows, columns, buffers, warps), for one consumer warp."""
    sD = sD[None, None, None, warp_index]
    warps, pieces = tile[0] // TUNED_PIECE[0], tile[1] // TUNED_PIECE[1]

    # (lane, value) -> row + 16 * column, for eight consecutive values of a WGMMA accumulator.
    fragment = cute.make_layout(((4, 8), (2, 2, 2)), stride=((32, 1), (16, 8, 128)))
    stmatrix_atom = cute.make_copy_atom(warp.StMatrix8x8x16bOp(False, 4), sD.element_type)
    stmatrix = cute.make_tiled_copy(stmatrix_atom, fragment, (16, 16))
    tRsD = stmatrix.get_slice(cute.arch.lane_idx()).partition_D(sD)
    tRrD = cute.make_rmem_tensor((*tRsD.shape[:3], pieces), sD.element_type)

    gD = cute.local_tile(mD, TUNED_PIECE, (None, None, None))  # (rows, columns, along M, along N, batches)
    tDsD, tDgD = cpasync.tma_partition(
        atom, 0, cute.make_layout(1), cute.group_modes(sD, 0, 2), cute.group_modes(gD, 0, 2)
    )
    return TunedStore(stmatrix, tRrD, tRsD, atom, tDsD, tDgD, warp_index, warps, pieces, evict_first)


def tuned_round(store: TunedStore, tCrC: cute.Tensor) -> None:
    """Round a finished tile into the store's registers, which frees the accumulators for the next."""
    rounded = cute.make_tensor(store.tRrD.iterator, tCrC.layout)
    rounded.store(tCrC.load().to(rounded.element_type))


def tuned_store_piece(store: TunedStore, tile_index: tuple[Int32, Int32, Int32], piece: int) -> None:
    """Start the store of one piece of the rounded tile. Call it for each piece, in order."""
    m, n, batch = tile_index
    buffer = piece % TUNED_PIECE_BUFFERS

    # Protects the buffer from this piece, until the store that last used it has read it.
    cute.arch.cp_async_bulk_wait_group(TUNED_PIECE_BUFFERS - 1, read=True)
    cute.arch.sync_warp()
    cute.copy(store.stmatrix, store.tRrD[None, None, None, piece], store.tRsD[None, None, None, buffer])

    # Protects the TMA store from reading the buffer before every lane's rows are in it.
    fence_async_proxy()
    cute.arch.sync_warp()
    target = store.tDgD[None, m * store.warps + store.warp_index, n * store.pieces + piece, batch]
    hint = {"cache_policy": Int64(TUNED_EVICT_FIRST)} if store.evict_first else {}
    cute.copy(store.atom, store.tDsD[None, buffer], target, **hint)
    cute.arch.cp_async_bulk_commit_group()


def tuned_store_tile(store: TunedStore, tile_index: tuple[Int32, Int32, Int32]) -> None:
    for piece in range(store.pieces):
        tuned_store_piece(store, tile_index, piece)


def tuned_finish_stores() -> None:
    # Protects the buffers: shared memory must outlive the stores that read it.
    cute.arch.cp_async_bulk_wait_group(0, read=True)
