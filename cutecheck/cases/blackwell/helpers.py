"""`cutlass.utils`' helpers for Blackwell, against their definitions."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from cutecheck.cases.blackwell.checks import VariantLayouts
from cutecheck.cases.blackwell.mma_variant import fitting_swizzles, form_name, kernel_op, tile_modes
from cutecheck.cases.blackwell.tcgen05_mma import DENSE, OPERATIONS, SCALED, THOR_REFUSED, sample
from cutecheck.cases.blackwell.variants import Fields, Variant, VariantsCase
from cutecheck.cases.blackwell.warp_variants import SM121_REFUSED, WARP, scaled_mmas
from cutecheck.check.claim import ExpectedBug
from cutecheck.oracle.families.scaled_warp import scale_rows
from cutecheck.oracle.families.tcgen05 import KINDS, Form
from cutecheck.oracle.operand_tiles import SWIZZLE_MODES, operand_tile
from cutecheck.oracle.tensor_memory import LANE, scale_addresses, scale_offsets
from kernels.blackwell.helper_calls import (
    STAGES,
    ClusterLoads,
    Epilogue,
    OperandStages,
    ScaleStages,
    TrivialMma,
    WarpScaleLanes,
    WarpScaleStages,
)

UTILS = "cutlass.utils"


@dataclass(frozen=True)
class Call(Variant):
    label: str
    right: Fields

    @property
    def name(self) -> str:
        return self.label

    def layouts(self) -> Fields:
        return self.right

    def bugs(self, depth: str) -> Sequence[ExpectedBug]:
        is_deep = isinstance(self.kernel, ScaleStages) and self.kernel.blocks != 4
        symptom = r"^sfa in shared memory \S+ has \d+ points in mode \[0, 1\]"
        return [ExpectedBug("scale_layout_four_k_blocks", symptom)] if is_deep else []


def steps(count: int, step: int) -> list[int]:
    return list(range(0, count * step, step))


def some_forms(name: str) -> list[Form]:
    return [variant.form for ctas in (1, 2) for variant in sample(name, ctas, each_n_once=True)[::3]]


def trivial_mmas(name: str) -> list[Call]:
    """For two 4-bit inputs, the block-scaled helper takes the faster kind."""
    forms = [x for x in some_forms(name) if (x.kind, x.a, x.b) != ("mxf8f6f4", "e2m1", "e2m1")]
    return [Call(TrivialMma(kernel_op(name, x)), form_name(name, x), {"the MMA": "as asked"}) for x in forms]


def operand_stages(name: str) -> list[Call]:
    """Each tile has the widest swizzle whose line divides its contiguous mode."""
    calls = []
    for index, form in enumerate(some_forms(name)):
        blocks, right = (1, 2, 4, 8, 3)[index % 5], Fields()
        for operand in "AB":
            tiles = [operand_tile(form, operand, blocks, mode) for mode in fitting_swizzles(form, operand)]
            tile = [x for x in tiles if x.major == "mn" or x.k * x.size % x.line == 0][-1]
            modes = tile_modes(tile, blocks, form.k)
            right[f"{operand}'s tile"] = [*modes, steps(STAGES, form.rows(operand) * form.k * blocks)]
            right[f"{operand}'s swizzle"] = SWIZZLE_MODES[tile.swizzle][1]
        calls.append(
            Call(OperandStages(kernel_op(name, form), blocks), f"{form_name(name, form)}-x{blocks}", right)
        )
    return calls


def scale_stages(name: str) -> list[Call]:
    """B's factors are padded to whole chunks, and both CTAs of a pair hold them all."""
    forms = [form for ctas in (1, 2) for form in OPERATIONS[name].forms(ctas) if form.m == 128 * ctas]
    calls = []
    for form, n, blocks in product([x for x in forms if x.a_from == "smem"], (64, 128, 192, 256), (4, 8)):
        if form.majors != ("k", "k") or form.a == "e5m2":
            continue
        form, factors = form._replace(n=n), blocks * form.k // form.block
        whole = scale_offsets(256, factors).repeat(form.block, axis=1)
        right = {"in global memory": [whole[:, 0].tolist(), whole[0].tolist(), steps(2, 256 * factors)]}
        for operand, rows in (("sfa", 128), ("sfb", -(-n // 128) * 128)):
            shared, held = (
                x(rows, factors).repeat(form.block, axis=1) for x in (scale_offsets, scale_addresses)
            )
            for_each_warp = np.add.outer(np.arange(4) * 4 * 32 * LANE, held[:, 0]).ravel()
            right[f"{operand} in shared memory"] = [
                *_by_block(shared[:, 0], shared[0], form.k),
                steps(STAGES, rows * factors),
            ]
            right[f"{operand} in tensor memory"] = _by_block(for_each_warp, held[0], form.k)
        calls.append(
            Call(ScaleStages(kernel_op(name, form), blocks), f"{form_name(name, form)}-x{blocks}", right)
        )
    return calls


def _by_block(rows: np.ndarray, along_k: np.ndarray, k: int) -> list[Any]:
    return [[rows.tolist(), along_k[:k].tolist()], [0], along_k[::k].tolist()]


def warp_scale_stages(name: str) -> list[Call]:
    """As `scale_offsets`, but that the chunks run along M or N first."""
    variant, calls = scaled_mmas(name)[0], []
    for tile in ((128, 128, 128), (256, 128, 256), (128, 256, 512)):
        factors, right = tile[2] // variant.form.block, {}
        for operand, rows in (("sfa", tile[0]), ("sfb", tile[1])):
            factor = np.arange(tile[2]) // variant.form.block
            along_k = factor // 4 * 4 * rows + factor % 4
            right[operand] = [
                scale_offsets(rows, 4)[:, 0].tolist(),
                along_k.tolist(),
                steps(STAGES, rows * factors),
            ]
        calls.append(Call(WarpScaleStages(variant.kernel, tile), "x".join(map(str, tile)), right))
    return calls


def warp_scale_lanes(name: str) -> list[Call]:
    variant = scaled_mmas(name)[0]
    right = {x: [scale_rows(x).tolist(), steps(variant.form.k, rows)] for x, rows in (("A", 16), ("B", 8))}
    return [Call(WarpScaleLanes(variant.kernel), variant.name, right)]


def epilogues() -> list[Call]:
    """Which tile and load to take is the helpers' own choice. They must fit together."""
    types = [("f32", "f32"), ("f32", "bf16"), ("f32", "e4m3"), ("f16", "f16")]
    calls = []
    for (ctas, m), n, pair, major in product(
        ((1, 64), (1, 128), (2, 128), (2, 256)), (32, 128, 256), types, "mn"
    ):
        columns = n // 2 if (ctas, m) == (2, 128) else n
        right = {
            "what the tile leaves over": (0, 0),
            "what the loads leave over": (0, 0),
            "whether a load packs": pair[0] == "f16",
            "the stages' gaps": 0,
            "the stages' contiguous mode": "mn".index(major),
            "the columns to allocate": max(32, 1 << (columns - 1).bit_length()),
        }
        calls.append(
            Call(Epilogue(ctas, m, n, pair, major), f"cta{ctas}-m{m}n{n}.{'.'.join(pair)}-{major}", right)
        )
    return calls


def cluster_loads() -> list[Call]:
    """A tile is multicast if another CTA needs it too. A pair has a half of B each, but all of its scales."""
    calls = []
    for ctas, along_m, along_n in product((1, 2), (1, 2, 4), (1, 2, 4)):
        sharing = {"A": along_n, "B": along_m, "SFB": along_m * ctas}
        right = {f"{name}'s multicast and CTAs": (count > 1, ctas) for name, count in sharing.items()}
        cluster = (along_m * ctas, along_n)
        calls.append(Call(ClusterLoads(cluster, ctas), f"cta{ctas}-{cluster[0]}x{cluster[1]}", right))
    return calls


def _case(name: str, variants: Any, **more: Any) -> VariantsCase:
    return VariantsCase(
        name=name, row="Blackwell's helpers", variants=variants, kinds=[VariantLayouts], **more
    )


def _of_operation(helper: str, make: Any, name: str, *more_names: str) -> VariantsCase:
    operation = OPERATIONS[name]
    refusals = THOR_REFUSED if KINDS[operation.kind].scales else ()
    return _case(
        f"{helper}-{name}", partial(make, name), names=(*operation.api, *more_names), refusals=refusals
    )


UNSCALED = (*DENSE, "MmaF8F6F4Op")
SPARSE_HELPER = f"{UTILS}.blackwell_helpers.make_sparse_smem_layout_a"
HELPER_CASES = [
    *(
        _of_operation("make_trivial_tiled_mma", trivial_mmas, x)
        for x in (*UNSCALED, *SCALED, "MmaMXF8F6F4Op")
    ),
    *(_of_operation("make_smem_layout", operand_stages, x) for x in (*UNSCALED, "MmaMXF4Op")),
    *(
        _of_operation("make_smem_layout", operand_stages, x, SPARSE_HELPER)
        for x in OPERATIONS
        if "Sparse" in x
    ),
    *(_of_operation("scale_layouts", scale_stages, x) for x in SCALED),
    *(
        _case(
            f"{helper.partition('.')[2]}-{name}",
            partial(make, name),
            cards="sm_120f",
            names=(f"{WARP}.mma.{name}", f"{UTILS}.{helper}"),
            refusals=SM121_REFUSED,
        )
        for helper, make in (
            ("blockscaled_layout.sm120_make_smem_layout_sfa", warp_scale_stages),
            ("blackwell_helpers.get_layoutSFA_TV", warp_scale_lanes),
        )
        for name in SCALED
    ),
    _case("epilogue", epilogues),
    _case("cluster_shape_to_tma_atom", cluster_loads),
]
