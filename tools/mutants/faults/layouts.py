"""Faults in the layouts that the DSL reports, and partitions by."""

from typing import Any

import cutlass.cute as cute

from tools.mutants.planting import Mutant, wrapped


def _swapped(layout: Any, mode: int) -> Any:
    """The first two strides within one mode change places."""
    strides = list(layout.stride)
    first, second, *rest = strides[mode]
    strides[mode] = (second, first, *rest)
    return cute.make_layout(layout.shape, stride=tuple(strides))


def _wider_swizzle(real: Any, kind: Any, dtype: Any) -> Any:
    atom = real(kind, dtype)
    wider = cute.make_composed_layout(cute.make_swizzle(3, 4, 3), 0, atom.outer)
    return wider if kind.name == "MN_SW64" else atom


def _lanes_swapped_at_one_n(layout: Any, atom: Any) -> Any:
    return _swapped(layout, 0) if atom.op.shape_mnk[1] == 136 else layout


def _wgmma_share_swapped(real: Any, mine: Any, tensor: Any) -> Any:
    share = real(mine, tensor)
    is_wgmma = mine.op.shape_mnk[0] == 64
    return cute.make_tensor(share.iterator, _swapped(share.layout, 0)) if is_wgmma else share


LAYOUT_MUTANTS = [
    Mutant(
        "mma.sync's C has its values in the wrong order",
        wrapped("MmaAtom.tv_layout_C", lambda layout, _: _swapped(layout, 1)),
        "mma_sync/test_mma_sync.py",
        r"layout C .*values are swapped \(1 and 2\)",
    ),
    Mutant(
        "mma.sync's A confuses a lane with its group",
        wrapped("MmaAtom.tv_layout_A", lambda layout, _: _swapped(layout, 0)),
        "mma_sync/test_mma_sync.py",
        "layout A .* values are wrong",
    ),
    Mutant(
        "mma.sync's B is wrong for K = 32 alone",
        wrapped("MmaAtom.tv_layout_B", lambda b, atom: _swapped(b, 1) if atom.op.shape_mnk[2] == 32 else b),
        "mma_sync/test_mma_sync.py",
        r"m16n8k32.*layout B ",
    ),
    Mutant(
        "WGMMA's C is wrong for N = 136 alone",
        wrapped("MmaAtom.tv_layout_C", _lanes_swapped_at_one_n),
        "wgmma f32.bf16",
        "m64n136k16.*layout C ",
    ),
    Mutant(
        "one shared-memory atom has the next swizzle",
        wrapped("nvgpu.warpgroup.make_smem_layout_atom", _wider_swizzle),
        "wgmma f32.bf16",
        "sw64.*layout s[AB] swizzle",
    ),
    Mutant(
        "tile_to_shape ignores the order",
        wrapped("tile_to_shape", lambda real, atom, shape, order: real(atom, shape, order[::-1])),
        "pipeline",
        "layout s[AB] ",
    ),
    Mutant(
        "make_swizzle shifts by one bit too many",
        wrapped("make_swizzle", lambda real, bits, base, shift: real(bits, base, shift + 1)),
        "copies/test_tma.py",
        "layout box swizzle",
    ),
    Mutant(
        "make_tiled_mma ignores the order of the warps",
        wrapped("make_tiled_mma", lambda real, op, warps, tile: real(op, warps.shape, tile)),
        "tiling reordered",
        r"layout A.*warps are swapped \(1 and 2\)",
    ),
    Mutant(
        "make_tiled_mma ignores the permutation",
        wrapped("make_tiled_mma", lambda real, op, warps, tile: real(op, warps)),
        "tiling permuted",
        "layout A.* values are wrong",
    ),
    Mutant(
        "get_slice gives a neighbour's share",
        wrapped("TiledMma.get_slice", lambda real, mma, thread: real(mma, thread ^ 1)),
        "tiling one_warp",
        r"lanes are swapped \(0 and 1",
    ),
    *(
        Mutant(
            f"WGMMA's partition_{operand} has its values in the wrong order",
            wrapped(f"ThrMma.partition_{operand}", _wgmma_share_swapped),
            "tiling/test_partitions.py wgmma",
            f"partition_{operand}-.*\nthread 0 has",
        )
        for operand in "AC"
    ),
    Mutant(
        "ldmatrix reports the layout of its source for its target",
        wrapped("CopyAtom.layout_dst_tv", lambda _, atom: atom.layout_src_tv),
        "copies/test_matrix_copy.py",
        "layout registers ",
    ),
]

KINDS = {"layout": LAYOUT_MUTANTS}
