"""What the lanes of a warp do together: shuffles, votes, matches and reductions."""

import functools
import operator
from collections.abc import Callable, Iterator
from typing import Any

from cutecheck.cases.intrinsics.draws import Draw, anything, between, by_warp, one_of, ordinary
from cutecheck.cases.intrinsics.row import Row, Table, dotted, keywords
from cutecheck.check.claim import ExpectedBug
from cutecheck.oracle.intrinsics.floats import extreme, rounded
from cutecheck.oracle.intrinsics.threads import WARP, Thread, shuffle_source

SHUFFLES = {
    "idx": "shuffle_sync",
    "up": "shuffle_sync_up",
    "down": "shuffle_sync_down",
    "bfly": "shuffle_sync_bfly",
}
# How a type travels in 32 bits. The blanks are for the opcode, and for its last operands.
CARRIED = {
    **dict.fromkeys(("s32", "u32", "f32"), "{0} x0, a, {1}"),
    **dict.fromkeys(
        ("s64", "f64"), "mov.b64 {{u, v}}, a; {0} u, u, {1}; {0} v, v, {1}; mov.b64 x0, {{u, v}}"
    ),
    **{x: f"cvt.{x[0]}32.{x} t, a; {{0}} x0, t, {{1}}" for x in ("s8", "u8", "s16", "u16")},
    "f16": "cvt.f32.f16 t, a; {0} t, t, {1}; cvt.rn.f16.f32 x0, t",
}
VOTES: dict[str, Callable[[list[Any]], Any]] = {
    "ballot": lambda votes: sum(bool(vote) << lane for lane, vote in enumerate(votes)),
    "any": any,
    "all": all,
    "uni": lambda votes: len(set(votes)) == 1,
}
COMBINE: dict[str, Callable[[Any, Any], Any]] = {
    "add": operator.add,
    "min": min,
    "max": max,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
}
STAYS_PUT = ExpectedBug("shuffle_sync_up_does_not_move", r"is `[^`]*shfl\.sync\.up[^;]*, 31, -1")
VOTE_DROPPED = ExpectedBug("vote_with_run_time_mask_dropped", r"is `x0 = ")
AS_SIGNED = ExpectedBug("unsigned_min_max_compare_as_signed", r"is `[^`]*m(in|ax)\.s(32|64)|cell\[0\] is")
MIXED_VOTES = by_warp(one_of(True), one_of(False), anything("pred"), lambda _, thread: thread % WARP > 15)


def half_warp(_: Any, thread: int) -> int:
    """The mask of the thread's own half, so that every lane that it names makes the call with it."""
    return 0xFFFF << (thread & 16)


def members(thread: Thread, mask: int) -> list[Any]:
    """The first input of each lane of the mask."""
    return [value for lane, value in enumerate(thread.across_warp()) if mask >> lane & 1]


def shuffled(kind: str, thread: Thread, offset: int, clamp: int) -> Any:
    return thread.across_warp()[shuffle_source(kind, thread.lane, offset, clamp)]


def _shuffles(kind: str) -> Iterator[Row]:
    function, opcode, whole = f"arch.{SHUFFLES[kind]}", f"shfl.sync.{kind}.b32", 0 if kind == "up" else 31
    by_default = [STAYS_PUT] if kind == "up" else []
    for dtype, ptx in CARRIED.items():
        yield Row(
            f"{function}(a, b)",
            f"{dtype} s32 -> {dtype}",
            ptx.format(opcode, f"b, {whole}, -1"),
            lambda t: shuffled(kind, t, t.inputs[1], whole),
            [None, between(0, 31)],
            bugs=by_default,
        )
    yield Row(
        f"{function}(a, offset=3, mask_and_clamp={0x1800 | whole})",
        "f32 -> f32",
        f"{opcode} x0, a, 3, {0x1800 | whole}, -1",
        lambda t: shuffled(kind, t, 3, 0x1800 | whole),
    )
    for dtype in ("s32", "s64", "s16"):
        yield Row(
            f"{function}(a, b, mask=c, mask_and_clamp=d)",
            f"{dtype} s32 u32 s32 -> {dtype}",
            CARRIED[dtype].format(opcode, "b, d, c"),
            lambda t: shuffled(kind, t, t.inputs[1], t.inputs[3]),
            [None, between(0, 7), half_warp, one_of(0x1000 | whole, 0x1800 | whole)],
        )
    yield Row(
        f"{function}(tensor_of(a, b), c)",
        "f16 f16 s32 -> f16 f16",
        f"mov.b32 t, {{a, b}}; {opcode} t, t, c, {whole}, -1; mov.b32 {{x0, x1}}, t",
        lambda t: [t.across_warp(x)[shuffle_source(kind, t.lane, t.inputs[2], whole)] for x in (0, 1)],
        [None, None, between(0, 31)],
        bugs=by_default,
    )


def voted(kind: str, thread: Thread, mask: int) -> Any:
    return (
        VOTES[kind](thread.across_warp()) & mask if kind == "ballot" else VOTES[kind](members(thread, mask))
    )


def _votes(kind: str) -> Iterator[Row]:
    opcode, gives = (
        ("vote.sync.ballot.b32", "s32") if kind == "ballot" else (f"vote.sync.{kind}.pred", "pred")
    )
    function = f"arch.vote_{kind}_sync"
    yield Row(
        f"{function}(a)",
        f"pred -> {gives}",
        f"{opcode} x0, a, -1",
        lambda t: voted(kind, t, -1),
        [MIXED_VOTES],
    )
    yield Row(
        f"{function}(a, mask=b)",
        f"pred u32 -> {gives}",
        f"{opcode} x0, a, b",
        lambda t: voted(kind, t, t.inputs[1]),
        [MIXED_VOTES, half_warp],
        bugs=[] if kind == "ballot" else [VOTE_DROPPED],
    )


def _match(kind: str | None, dtype: str) -> Row:
    def right(thread: Thread) -> int:
        own, mask = thread.inputs
        alike = mask & VOTES["ballot"]([value == own for value in thread.across_warp()])
        return int(alike if kind != "all" or alike == mask else 0)

    top = 1 << int(dtype[1:]) - 2
    return Row(
        f"arch.match_sync(b, a{keywords(kind=kind)})",
        f"{dtype} u32 -> u32",
        f"match.{kind or 'any'}.sync.b{dtype[1:]} x0, a, b",
        right,
        [by_warp(one_of(5), one_of(5, 6, top + 5)), by_warp(one_of(2**WARP - 1), half_warp, half_warp)],
    )


def _redux(kind: str, dtype: str, is_masked: bool = False) -> Row:
    name = kind.removeprefix("u")
    seen_as = {"add": "s32", "min": dtype, "max": dtype, "umin": "u32", "umax": "u32"}.get(kind, "b32")

    def right(thread: Thread) -> Any:
        values = members(thread, thread.inputs[1] if is_masked else -1)
        return functools.reduce(COMBINE[name], [x % 2**32 if seen_as == "u32" else x for x in values])

    sparse: dict[str, Draw] = {
        "and": lambda rng, _: ~(1 << rng.randrange(31)),
        "or": lambda rng, _: 1 << rng.randrange(31),
    }
    return Row(
        f"arch.warp_redux_sync(a, {kind!r}{', b' * is_masked})",
        f"{dtype}{' u32' * is_masked} -> {dtype}",
        f"redux.sync.{name}.{seen_as} x0, a, {'b' if is_masked else -1}",
        right,
        [sparse.get(kind), half_warp if is_masked else None],
        bugs=[AS_SIGNED] if dtype == "u32" else [],
    )


def _float_redux(kind: str, magnitude: bool | None, nan: bool | None) -> Row:
    name = kind.removeprefix("f")
    return Row(
        f"arch.warp_redux_sync(a, {kind!r}{keywords(abs=magnitude, nan=nan)})",
        "f32 -> f32",
        f"{dotted('redux.sync', name, magnitude and 'abs', nan and 'NaN')}.f32 x0, a, -1",
        lambda t: extreme(name, [abs(x) if magnitude else x for x in t.across_warp()], bool(nan)),
        needs="sm_100f",
    )


def _butterfly(
    call: str, dtype: str, opcode: str, combine: Callable[..., Any], group: int | None = None
) -> Row:
    offsets = [x for x in (16, 8, 4, 2, 1) if x < (group or WARP)]

    def right(thread: Thread) -> Any:
        @functools.cache
        def after(steps: int, lane: int) -> Any:
            if not steps:
                return thread.all_inputs[thread.index - thread.lane + lane][0]
            return combine(after(steps - 1, lane), after(steps - 1, lane ^ offsets[steps - 1]))

        return after(len(offsets), thread.lane)

    steps = [f"shfl.sync.bfly.b32 t, x0, {offset}, 31, -1; {opcode} x0, x0, t" for offset in offsets]
    ptx = "; ".join(["mov.b32 x0, a", *steps])
    return Row(
        f"arch.{call}{keywords(threads_in_group=group)})",
        f"{dtype} -> {dtype}",
        ptx,
        right,
        [ordinary(dtype)],
    )


def _butterflies(group: int | None) -> list[Row]:
    return [
        _butterfly("warp_reduction_sum(a", "f32", "add.f32", lambda a, b: rounded("f32", a + b), group),
        _butterfly("warp_reduction_sum(a", "s32", "add.s32", operator.add, group),
        _butterfly("warp_reduction_max(a", "f32", "max.f32", max, group),
        _butterfly("warp_reduction_max(a", "s32", "max.s32", max, group),
        _butterfly("warp_reduction_max(a", "u32", "max.u32", max, group),
        _butterfly("warp_reduction(a, lambda own, other: own - other", "s32", "sub.s32", operator.sub, group),
    ]


def transposed(thread: Thread) -> int:
    """Lane 4r + c holds columns 2c and 2c + 1 of row r."""
    row, pair = divmod(thread.lane, 4)
    halves = [thread.across_warp()[4 * (2 * pair + x) + row // 2] >> 16 * (row % 2) & 0xFFFF for x in (0, 1)]
    return int(halves[0] | halves[1] << 16)


WARPS = Table(
    "warp",
    [
        *(row for kind in SHUFFLES for row in _shuffles(kind)),
        *(row for kind in VOTES for row in _votes(kind)),
        *(_match(kind, dtype) for kind in (None, "any", "all") for dtype in ("s32", "u64")),
        *(_redux(kind, "s32") for kind in (*COMBINE, "umin", "umax")),
        *(_redux(kind, "u32") for kind in ("min", "max")),
        _redux("add", "s32", is_masked=True),
        *(_float_redux(kind, None, None) for kind in ("min", "max")),
        *(_float_redux(kind, x, y) for kind in ("fmin", "fmax") for x in (None, True) for y in (None, True)),
        *(row for group in (None, 8, 2) for row in _butterflies(group)),
        Row(
            "arch.movmatrix_trans(a)", "s32 -> s32", "movmatrix.sync.aligned.m8n8.trans.b16 x0, a", transposed
        ),
        # Lanes need not be together, so the only lane that is sure to be in the mask is the thread's own.
        Row(
            "arch.activemask() >> a & 1",
            "u32 -> u32",
            "activemask.b32 t; shr.u32 t, t, a; and.b32 x0, t, 1",
            lambda _: 1,
            [lambda _, thread: thread % WARP],
        ),
    ],
    waits=True,
)
