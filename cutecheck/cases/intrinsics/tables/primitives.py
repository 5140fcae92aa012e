"""`cutlass.experimental.primitives`, a second set of wrappers for the same instructions."""

import functools
from collections.abc import Iterator

from cutecheck.cases.intrinsics.draws import between, one_of, ordinary
from cutecheck.cases.intrinsics.row import Row, Table, dotted, lanewise, nothing
from cutecheck.cases.intrinsics.tables.assembly import inline_rows
from cutecheck.cases.intrinsics.tables.atomics import atomic_opcode, combined
from cutecheck.cases.intrinsics.tables.packed import pair_row
from cutecheck.cases.intrinsics.tables.warp import (
    COMBINE,
    MIXED_VOTES,
    SHUFFLES,
    VOTES,
    half_warp,
    members,
    shuffled,
    voted,
)
from cutecheck.oracle.intrinsics.floats import ieee, rounded
from cutecheck.standalone.float_ptx import bits_of, float_of
from cutecheck.standalone.integer_ptx import permuted_bytes

# For each mode of `prmt`, the selector that each value of its two low bits stands for.
PERMUTATIONS = {
    "f4e": (0x3210, 0x4321, 0x5432, 0x6543),
    "b4e": (0x5670, 0x6701, 0x7012, 0x0123),
}


def _shuffle(kind: str) -> Row:
    clamp = 0x1800 | 31 * (kind != "up")
    return Row(
        f"prims.shfl_sync(c, a, b, {clamp}, prims.Shfl.{kind.upper()})",
        "f32 s32 u32 -> f32",
        f"shfl.sync.{kind}.b32 x0, a, b, {clamp}, c",
        lambda t: shuffled(kind, t, t.inputs[1], clamp),
        [None, between(0, 7), half_warp],
    )


def _vote(kind: str) -> Row:
    spelled, gives = ("b32", "s32") if kind == "ballot" else ("pred", "pred")
    return Row(
        f"prims.vote_sync(b, a, prims.VoteSync.{kind.upper()})",
        f"pred u32 -> {gives}",
        f"vote.sync.{kind}.{spelled} x0, a, b",
        lambda t: voted(kind, t, t.inputs[1]),
        [MIXED_VOTES, half_warp],
    )


def _redux(kind: str) -> Row:
    return Row(
        f"prims.redux_sync(a, prims.ReductionKind.{kind.upper()}, b)",
        "s32 u32 -> s32",
        f"redux.sync.{kind}.{'s' if kind in ('add', 'min', 'max') else 'b'}32 x0, a, b",
        lambda t: functools.reduce(COMBINE[kind], members(t, t.inputs[1])),
        [None, half_warp],
    )


def _atomic(name: str, dtype: str = "s32", order: str = "", scope: str = "") -> Row:
    options = f", mem_order=prims.MemOrder.{order.upper()}, syncscope=prims.MemScope.{scope.upper()}"
    return Row(
        f"prims.atomicrmw(prims.AtomicOp.{name.upper()}, at(p), a{options * bool(order)})",
        f"{dtype} -> {dtype} @ {dtype}",
        f"{atomic_opcode('atom', name, dtype, 'p', order, scope)} x0, [p], a",
        lanewise(lambda a, old, *_: [old, combined(name, dtype, old, a)]),
        [ordinary(dtype)] * 2,
    )


def _load(option: str, *qualifiers: str) -> Row:
    source = f"prims.load_ext(at(p), dtype=cutlass.Int32{option})"
    return Row(
        source, "-> s32 @ s32", f"{dotted('ld', *qualifiers)}.global.b32 x0, [p]", lambda t: t.inputs[0]
    )


def _permutation(mode: str) -> Row:
    return Row(
        f"prims.prmt(a, c, prims.PermuteMode.{mode.upper() or 'DEFAULT'}, hi=b)",
        "s32 s32 s32 -> s32",
        f"{dotted('prmt.b32', mode)} x0, a, b, c",
        lanewise(lambda a, b, c: permuted_bytes(a, b, PERMUTATIONS[mode][c & 3] if mode else c)),
    )


def _bf16_product(a: int, b: int) -> int:
    halves = [ieee("mul", "bf16", [float_of("bf16", x >> shift) for x in (a, b)]) for shift in (0, 16)]
    return bits_of("bf16", halves[0]) | bits_of("bf16", halves[1]) << 16


def _packed_conversion(dtype: str, mode: str) -> Row:
    """The first operand goes into the high half."""
    source = f"prims.cvt_packfloat_f32(a, b, 0, prims.CVTPackFloat.{dtype.upper()}X2"
    return Row(
        f"{source}, rnd=prims.FPRoundingMode.{mode.upper()})",
        "f32 f32 -> s32",
        f"cvt.{mode}.{dtype}x2.f32 x0, a, b",
        lanewise(
            lambda *pair: sum(
                bits_of(dtype, rounded(dtype, x, mode)) << y for x, y in zip(pair, (16, 0), strict=True)
            )
        ),
        [ordinary("f32")] * 2,
        "sm_90",
    )


def _rows() -> Iterator[Row]:
    yield from (*map(_shuffle, SHUFFLES), *map(_vote, VOTES), *map(_redux, COMBINE))
    yield from (_atomic(name) for name in (*COMBINE, "exch"))
    yield from (_atomic("add", "f32"), _atomic("max", "s64"))
    for order, scope in (("relaxed", "sys"), ("acquire", "cta"), ("release", "gpu"), ("acq_rel", "sys")):
        yield _atomic("add", "s32", order, scope)
    yield _load("")
    yield _load(", order=prims.MemOrder.ACQUIRE, scope=prims.MemScope.GPU", "acquire", "gpu")
    yield _load(", order=prims.MemOrder.VOLATILE", "volatile")
    yield from map(_permutation, ("", *PERMUTATIONS))
    yield Row(
        "prims.mov_b32(a)",
        "f32 -> s32",
        "mov.b32 x0, a",
        lanewise(lambda a: bits_of("f32", a)),
        [ordinary("f32")],
    )
    source = "prims.mov_b32(a, target_type=cutlass.Float32)"
    yield Row(source, "s32 -> f32", "mov.b32 x0, a", lanewise(lambda a: float_of("f32", a)))
    pairs = [one_of(0x3FC04010, 0x4123BF81, 0x3E994049)] * 2
    yield Row(
        "prims.mul_bf16x2(a, b)",
        "s32 s32 -> s32",
        "mul.bf16x2 x0, a, b",
        lanewise(_bf16_product),
        pairs,
        "sm_90",
    )
    yield from (_packed_conversion(dtype, mode) for dtype in ("f16", "bf16") for mode in ("rn", "rz"))
    for name in ("add", "mul"):
        yield from (pair_row(name, "f32", "prims"), pair_row(name, "f32", "prims", rnd="rz", ftz=True))
    yield from (*inline_rows("prims.inline_ptx", "predicate"), *inline_rows("prims.inline_ptx_hl", "pred"))
    yield Row("prims.bar_warp_sync(a)", "u32", "bar.warp.sync a", nothing, [half_warp])
    yield Row(
        "arch.popc(arch.vote_ballot_sync(prims.elect_sync()))",
        "-> s32",
        "elect.sync _|one, -1; vote.sync.ballot.b32 t, one, -1; popc.b32 x0, t",
        lambda _: 1,
        needs="sm_90",
        subject="prims.elect_sync",
    )


PRIMITIVES = Table("primitives", list(_rows()), waits=True)
