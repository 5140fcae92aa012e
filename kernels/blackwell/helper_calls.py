"""Calls of `cutlass.utils`' helpers for Blackwell, whose results are read with no compile."""

from dataclasses import dataclass
from typing import Any

import cutlass
import cutlass.cute as cute
from cutlass.cute.nvgpu import tcgen05
from cutlass.utils import blackwell_helpers, blockscaled_layout

from kernels.blackwell.tcgen05_parts import Tcgen05Op, cta_group
from kernels.blackwell.warp_variants import ScaledMmaSync
from kernels.compat.blackwell import blackwell_type, input_arguments, tcgen05_major, tensor_layout

STAGES = 3


@dataclass(frozen=True)
class TrivialMma:
    """The helpers must choose this operation."""

    op: Tcgen05Op

    def layouts(self) -> dict[str, Any]:
        op, (a, b, accumulator) = self.op, map(blackwell_type, self.op.types)
        inputs = (*input_arguments(a, b), *map(tcgen05_major, op.majors))
        rest = (cta_group(op.ctas), op.shape[:2], tcgen05.OperandSource[op.a_from.upper()])
        if op.scales:
            scales = (blackwell_type(op.scales[0]), op.scales[1])
            mma = blackwell_helpers.make_blockscaled_trivial_tiled_mma(*inputs, *scales, *rest)
        else:
            mma = blackwell_helpers.make_trivial_tiled_mma(*inputs, accumulator, *rest)
        chosen, asked = str(mma.type), str(op.atom().type)
        return {"the MMA": "as asked" if chosen == asked else f"{chosen}, not {asked}"}


@dataclass(frozen=True)
class OperandStages:
    op: Tcgen05Op
    blocks: int  # of K in a stage

    def layouts(self) -> dict[str, Any]:
        mma, (m, n, k), layouts = self.op.atom(), self.op.shape, dict[str, Any]()
        for operand, name in enumerate("ab"):
            is_sparse = self.op.is_sparse and name == "a"
            make = getattr(blackwell_helpers, f"make_{'sparse_' * is_sparse}smem_layout_{name}")
            tile = make(mma, (m, n, k * self.blocks), self.op.stored_type(operand), STAGES)
            layouts |= {f"{name.upper()}'s tile": tile.outer, f"{name.upper()}'s swizzle": str(tile.inner)}
        return layouts


@dataclass(frozen=True)
class ScaleStages:
    op: Tcgen05Op
    blocks: int

    def layouts(self) -> dict[str, Any]:
        assert self.op.scales
        mma, (m, n, k), block = self.op.atom(), self.op.shape, self.op.scales[1]
        tiler = (m, n, k * self.blocks)
        layouts = {"in global memory": blockscaled_layout.tile_atom_to_shape_SF((256, tiler[2], 2), block)}
        for name in ("sfa", "sfb"):
            shared = getattr(blockscaled_layout, f"make_smem_layout_{name}")(mma, tiler, block, STAGES)
            stage = cute.slice_(shared, (None, None, None, 0))
            held = getattr(blockscaled_layout, f"make_tmem_layout_{name}")(mma, tiler, block, stage)
            layouts |= {f"{name} in shared memory": shared, f"{name} in tensor memory": held}
        return layouts


@dataclass(frozen=True)
class WarpScaleStages:
    """For sm_120."""

    mma: ScaledMmaSync
    tile: tuple[int, int, int]

    def layouts(self) -> dict[str, Any]:
        mma = self.mma.atom()
        makers = {
            name: getattr(blockscaled_layout, f"sm120_make_smem_layout_{name}") for name in ("sfa", "sfb")
        }
        return {name: make(mma, self.tile, mma.op.sf_vec_size, STAGES) for name, make in makers.items()}


@dataclass(frozen=True)
class WarpScaleLanes:
    """For sm_120."""

    mma: ScaledMmaSync

    def layouts(self) -> dict[str, Any]:
        op = self.mma.atom().op
        mma = cute.make_tiled_mma(op, (1, 1, 1), op.shape_mnk)
        return {"A": blackwell_helpers.get_layoutSFA_TV(mma), "B": blackwell_helpers.get_layoutSFB_TV(mma)}


@dataclass(frozen=True)
class Epilogue:
    ctas: int
    m: int
    n: int
    types: tuple[str, str]  # of the accumulator and the result
    major: str  # of the result: "m" or "n"

    def layouts(self) -> dict[str, Any]:
        (accumulator, result), paired = map(blackwell_type, self.types), self.ctas == 2
        own, order = (self.m // self.ctas, self.n, 64), tensor_layout(self.major)
        tiler = blackwell_helpers.compute_epilogue_tile_shape(own, paired, order, result)
        load = blackwell_helpers.get_tmem_load_op(own, order, result, accumulator, tiler, paired)
        stages = blackwell_helpers.make_smem_layout_epi(result, order, tiler, STAGES).outer
        lanes, bits, repeat, pack = tcgen05.get_tmem_copy_properties(load)
        rows, columns = map(cute.size, tiler)
        warps = (2, 2) if (self.ctas, self.m) == (2, 128) else (4, 1)
        loaded = bits * repeat * (2 if (lanes, bits) == (16, 32) else 1) // accumulator.width
        op = Tcgen05Op("MmaF16BF16Op", ("f16", "f16", self.types[0]), (self.m, self.n, 16), self.ctas).atom()
        sums = op.make_fragment_C(op.partition_shape_C((self.m, self.n)))
        return {
            "what the tile leaves over": (own[0] % rows, own[1] % columns),
            "what the loads leave over": (rows // warps[0] % lanes, columns // warps[1] % loaded),
            "whether a load packs": pack != tcgen05.Pack.NONE,
            "the stages' gaps": cute.cosize(stages) - STAGES * rows * columns,
            "the stages' contiguous mode": [stages(x) for x in ((1, 0, 0), (0, 1, 0))].index(1),
            "the columns to allocate": cutlass.utils.get_num_tmem_alloc_cols(sums),
        }


@dataclass(frozen=True)
class ClusterLoads:
    cluster: tuple[int, int]
    ctas: int

    def layouts(self) -> dict[str, Any]:
        chosen = {}
        for name in ("A", "B", "SFB"):
            choose = getattr(blackwell_helpers, f"cluster_shape_to_tma_atom_{name}")
            op = choose((*self.cluster, 1), cute.make_layout(self.ctas))
            chosen[f"{name}'s multicast and CTAs"] = ("Multicast" in type(op).__name__, op.cta_group.value)
        return chosen
