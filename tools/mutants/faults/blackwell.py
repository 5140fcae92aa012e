"""Faults in Blackwell's instructions. Each touches one field, for one kind or one size."""

import copy
from collections.abc import Callable
from typing import Any

import cutlass
import cutlass.cute as cute
from cutlass.cute.nvgpu import tcgen05

from tools.mutants.planting import Mutant, Plant, wrapped

MMA, TENSOR_MEMORY = "blackwell/test_tcgen05_mma.py", "blackwell/test_tensor_memory.py"


def _misbuilt(name: str, applies: Callable[[Any], bool], **wrong: Any) -> Plant:
    """The operation keeps its own fields, and hands the compiler others."""

    def fault(real: Any, op: Any, *arguments: Any, **named: Any) -> Any:
        if applies(op):
            op = copy.copy(op)
            vars(op).update(wrong)
        return real(op, *arguments, **named)

    return wrapped(f"nvgpu.{name}._make_trait", fault)


def _set_before_gemm(applies: Callable[[Any], bool], field: str, value: Any) -> Plant:
    def fault(real: Any, mma: Any, *operands: Any) -> None:
        if applies(mma.op):
            mma.set(tcgen05.Field[field], value)
        real(mma, *operands)

    return wrapped("gemm", fault)


def _next_scale_byte(real: Any, mma: Any, field: Any, value: Any) -> None:
    is_hit = field == tcgen05.Field.SFB and mma.op.shape_mnk == (256, 208, 32)
    real(mma, field, value + 1 if is_hit else value)


def _without_metadata(real: Any, mma: Any, field: Any, value: Any) -> None:
    if field != tcgen05.Field.METADATA or mma.op.a_dtype != cutlass.TFloat32:
        real(mma, field, value)


def _narrower_swizzle(real: Any, mma: Any, tile: Any) -> Any:
    is_shared_k_major = isinstance(tile, cute.Tensor) and mma.op.a_major_mode.name == "K"
    if is_shared_k_major and mma.op.shape_mnk[0] == 64 and "S<3,4,3>" in str(tile.iterator.type):
        start = cute.recast_ptr(tile.iterator, cute.make_swizzle(2, 4, 3), tile.element_type)
        rows = cute.size(tile, [0, 0])
        tile = cute.make_tensor(start, cute.make_layout(((rows, 16), 1, 4), stride=((32, 1), 0, 16)))
    return real(mma, tile)


def _only_a(real: Any, cluster: Any, shared: tuple[int, int], **named: Any) -> Any:
    return real(cluster, (1, 0) if cluster.shape[0] == 2 else shared, **named)


def _overlapping_stages(real: Any, mma: Any, tiler: Any, block: int, stages: int) -> Any:
    layout = real(mma, tiler, block, stages)
    return cute.make_layout(layout.shape, stride=(*layout.stride[:3], 512)) if tiler[1] == 192 else layout


def _one_cta(real: Any, columns: int, address: Any, paired: bool = False) -> None:
    real(columns, address, paired and columns != 256)


def _any_n(real: Any, op: Any) -> None:
    if op.shape_mnk[1] != 264:
        real(op)


BLACKWELL_MUTANTS = [
    Mutant(
        "N = 136 is taken as 144 for tf32",
        _misbuilt("tcgen05.MmaTF32Op", lambda op: op.shape_mnk == (64, 136, 8), shape_mnk=(64, 144, 8)),
        f"{MMA} MmaTF32Op-cta1",
        r"m64n136k8\S+: .*(144 points|failed to partition).*\n1 of",
    ),
    Mutant(
        "a pair of CTAs takes e3m2 for B as e2m3",
        _misbuilt(
            "tcgen05.MmaF8F6F4Op",
            lambda op: op.b_dtype == cutlass.Float6E3M2FN and op.cta_group.value == 2,
            b_dtype=cutlass.Float6E2M3FN,
        ),
        f"{MMA} MmaF8F6F4Op-cta2",
        "B type is e2m3; right is e3m2",
    ),
    Mutant(
        "bf16 with N = 200 always accumulates",
        _set_before_gemm(
            lambda op: op.a_dtype == cutlass.BFloat16 and op.shape_mnk[1] == 200, "ACCUMULATE", True
        ),
        f"{MMA} MmaF16BF16Op-cta1",
        r"n200k16.f32.bf16\S+: accumulate is 1; right is 0",
    ),
    Mutant(
        "mxf4 never negates B",
        _set_before_gemm(lambda op: isinstance(op, tcgen05.MmaMXF4Op), "NEGATE_B", False),
        f"{MMA} MmaMXF4Op-cta2",
        "negate B is 0; right is 1",
    ),
    Mutant(
        "B's scale factors start a byte late for one shape",
        wrapped("TiledMma.set", _next_scale_byte),
        f"{MMA} MmaMXF8Op-cta2",
        r"m256n208k32\S+: B scale id is",
    ),
    Mutant(
        "sparse tf32 ignores its metadata's address",
        wrapped("TiledMma.set", _without_metadata),
        f"{MMA} MmaTF32SparseOp-cta2",
        "metadata address is 0",
    ),
    Mutant(
        "with M = 64, A's 128-byte swizzle is described as 64",
        wrapped("TiledMma.make_fragment_A", _narrower_swizzle),
        f"{MMA} MmaF16BF16Op-cta1",
        "A swizzle is 64B; right is 128B",
    ),
    Mutant(
        "tcgen05.ld.16x128b.x8 loses .pack",
        _misbuilt("tcgen05.Ld16x128bOp", lambda op: op.repeat.value == 8, pack=tcgen05.Pack.NONE),
        f"{TENSOR_MEMORY} ld.16x128b",
        r"tcgen05.ld.16x128b.x8.pack.f16: ",
    ),
    Mutant(
        "a reducing load loses .NaN",
        _misbuilt("tcgen05.copy.LdRed32x32bOp", lambda op: op.redOp.name == "MINABS", nan=False),
        f"{TENSOR_MEMORY} ld.red.32x32b",
        r"right is \S+min.abs.NaN.f32",
    ),
    Mutant(
        "256 columns are allocated for one CTA of a pair",
        wrapped("arch.alloc_tmem", _one_cta),
        f"{TENSOR_MEMORY} alloc-cta2",
        "tcgen05.alloc-cta2-256: ",
    ),
    Mutant(
        "ldmatrix unpacks 6 bits as 4",
        _misbuilt("warp.LdMatrix16x16x8bOp", lambda op: op.unpack_bits == 6, unpack_bits=4),
        "blackwell/test_warp_instructions.py LdMatrix16x16",
        r"b4x16_p64; right is \S+b6x16_p32",
    ),
    Mutant(
        "sm_120's byte selector 3 is 2",
        _misbuilt("warp.MmaMXF8Op", lambda op: op.sf_byte_id == 3, sf_byte_id=2),
        "blackwell/test_warp_instructions.py MmaMXF8Op",
        "byte3: instruction 1: inputs",
    ),
    Mutant(
        "the stages of B's scale factors overlap for N = 192",
        wrapped("cutlass.utils.blockscaled_layout.make_smem_layout_sfb", _overlapping_stages),
        "blackwell/test_helpers.py scale_layouts",
        r"n192k\S+: sfb in shared memory .* in mode \[3\]",
    ),
    Mutant(
        "a pair releases a stage only to the blocks that loaded A",
        wrapped("cutlass.pipeline.PipelineTmaUmma._compute_mcast_arrival_mask", _only_a),
        "blackwell/test_handshakes.py PipelineTmaUmma",
        r"cta2-6x2-AB-block0: got .*'commit'",
    ),
    Mutant(
        "N = 264 is accepted",
        wrapped("nvgpu.tcgen05.mma.BlockScaledMmaOp.__post_init__", _any_n),
        "blackwell/test_legality.py forbidden_operations",
        "it is accepted, though N must be",
    ),
]
KINDS = {"Blackwell": BLACKWELL_MUTANTS}
