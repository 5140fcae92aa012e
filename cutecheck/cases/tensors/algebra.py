"""The layout algebra at its edges: run-time extents, swizzles, and inputs that break its rules."""

from dataclasses import replace
from typing import Any

from cutecheck.cases.tensors.claims import Claim, expression_claim
from cutecheck.check.claim import ExpectedBug
from cutecheck.oracle.algebra import DEFINITIONS, Layout, at, run_time, table
from cutecheck.standalone.probing import probe_source

BATCH = run_time(6)
COLUMNS, ROWS = Layout((4, BATCH), (1, 4)), Layout((BATCH, 4), (4, 1))
WITH_A_RUN_TIME_EXTENT: list[tuple[Any, ...]] = [
    ("composition", COLUMNS, Layout((2, 3), (2, 4))),
    ("composition", Layout((4, 6), (8, 1)), Layout((2, BATCH), (1, 4))),
    ("complement", Layout(2, 2), run_time(24)),
    ("coalesce", COLUMNS),
    ("right_inverse", COLUMNS),
    *(
        (f"{style}_divide", x, (2, 2))
        for style in ("logical", "zipped", "tiled", "flat")
        for x in (COLUMNS, ROWS)
    ),
    *(
        (f"{style}_product", Layout((2, 2), (2, 1)), Layout((2, BATCH), (1, 2)))
        for style in ("logical", "blocked", "raked")
    ),
    ("slice_", ROWS, (None, 0)),
    ("dice", ROWS, (1, None)),
]
REFUSED = {
    "right_inverse": [ExpectedBug("right_inverse_dynamic_refused", "static shape|Operation creation failed")]
}


def _values(result: str, arguments: list[Any], right: Any, **options: Any) -> Claim:
    """The result is the right function."""
    claim = expression_claim(result, arguments, [len(right), *right], depths=("host",), **options)
    reading = f"return cute.size(r), *(r(cutlass.Int32(n[-1]) + i) for i in range({len(right)}))"
    return replace(claim, lines=(*claim.lines[:-1], f"r = {result}", reading), numbers=(*claim.numbers, 0))


def run_time_claims() -> list[Claim]:
    """A batch's extent is known only at run time. What works without that must work with it."""
    claims = []
    for name, *arguments in WITH_A_RUN_TIME_EXTENT:
        call, right = (
            f"cute.{name}({', '.join('ab'[: len(arguments)])})",
            DEFINITIONS[name](*arguments).values,
        )
        claims.append(_values(call, arguments, right.tolist(), bugs=REFUSED.get(name, [])))
    nested, fails = (
        Layout(((2, BATCH), 2), ((1, 2), 12)),
        [ExpectedBug("crd2idx_static_index_ice", "ICE")],
    )
    claims.append(expression_claim("a(b)", [nested, 1], at(nested, 1), bugs=fails, depths=("host",)))
    share = "cute.size(cute.local_partition(cute.make_tensor(source, a), cute.make_layout((2, 2)), b))"
    for thread in (3, run_time(3)):
        bugs = [ExpectedBug("local_partition_int_index_refused", "ir_value")] * (type(thread) is int)
        claims.append(expression_claim(share, [COLUMNS, thread], 6, bugs=bugs, depths=("host",)))
    for extent in (6, BATCH):
        is_hidden = extent is BATCH
        bugs = [ExpectedBug("coalesce_dynamic_not_merged", "got 2")] * is_hidden
        merged = expression_claim("cute.rank(cute.coalesce(a))", [Layout((4, extent), (1, 4))], 1, bugs=bugs)
        # Strides that are coordinates pick along each mode of the left operand.
        picks = "cute.make_layout((2, b, 2), stride=(cute.E(0), cute.E(1), 2 * cute.E(0)))"
        bugs = [
            ExpectedBug("composition_dynamic_refused", "compute the following composition|creation failed")
        ]
        right = table(Layout((2, 6, 2), (1, 8, 2))).tolist()
        picked = _values(
            f"cute.composition(a, {picks})", [Layout((4, 6), (1, 8)), extent], right, bugs=bugs * is_hidden
        )
        claims += [replace(merged, depths=("host",)), picked]
    return claims


def swizzled_claims() -> list[Claim]:
    """A column of a swizzled tensor, whose extents are or are not powers of two, and static."""
    claims, source = [], probe_source()
    for layout, bugs in [
        (Layout((8, 2), (2, 1)), []),
        (Layout((32, 16), (16, 1)), []),
        (Layout((10, 2), (2, 1)), [ExpectedBug("swizzled_slice_aborts", "SIGABRT")]),
        (Layout((8, BATCH), (1, 8)), [ExpectedBug("swizzled_dynamic_slice_segfaults", "SIGSEGV")]),
    ]:
        swizzled = replace(layout, swizzle=(3, 4, 3))
        offsets = DEFINITIONS["slice_and_offset"]((None, 0), swizzled).values.astype(int)
        column = (
            f"[t[i] & 255 for t in [cute.make_tensor(source, a)[None, 0]] for i in range({len(offsets)})]"
        )
        claim = expression_claim(column, [swizzled], [source[offset] for offset in offsets], bugs=bugs)
        claims.append(replace(claim, may_refuse=bool(bugs), depths=("host",)))
    counting = Layout((32, 16), (16, 1), swizzle=(3, 4, 3), start=0)
    bugs = [ExpectedBug("swizzled_counting_tensor_ignores_index", "got 0;|SIGSEGV")]
    right = DEFINITIONS["crd2idx"]((9, 0), counting).values[0]
    return [*claims, expression_claim("a[b]", [counting, (9, 0)], right, bugs=bugs, depths=("host",))]


def lawless_claims() -> list[Claim]:
    """Whatever the DSL accepts must be right, and what it can't accept must raise."""
    padded, claims = Layout((4, 6, 8), (2, 3, 5)), []
    wrong = r"got \(\d+ 0 "
    for b, bugs in [
        (Layout(6, 3), [ExpectedBug("composition_indivisible_stride_wrong", wrong)]),
        (Layout(3, 6), []),
        (Layout(6, 1), []),
        (Layout((2, 2), (2, 2)), [ExpectedBug("composition_carry_wrong", wrong)]),
    ]:
        claims.append(
            _values(
                "cute.composition(a, b)",
                [padded, b],
                at(padded, table(b)).tolist(),
                may_refuse=True,
                bugs=bugs,
            )
        )
    for call in (
        "crd2idx(a, b)",
        "idx2crd(a, b)",
        "crd2idx((1, 2), a)",
        "get(a, [5])",
        "local_tile(a, b, b)",
        "size(a, mode=[7])",
    ):
        claim = expression_claim(f"cute.{call}", [padded, (1, 2, 3)], 0, may_refuse=True, depths=("host",))
        claims.append(replace(claim, right=None))
    return claims


def chained_claims() -> list[Claim]:
    """A layout and its complement together reach every offset once."""
    chain = "cute.coalesce(cute.prepend(a, cute.complement(a, b)))"
    claims = []
    for layout in (Layout(4, 2), Layout((2, 3), (12, 2)), Layout((2, 2), (1, 6))):
        starts = DEFINITIONS["complement"](layout, 24).values
        claims.append(
            _values(chain, [layout, 24], [offset + start for offset in table(layout) for start in starts])
        )
    return claims


ALGEBRA = {
    "run-time-extents": run_time_claims,
    "swizzled": swizzled_claims,
    "lawless": lawless_claims,
    "chained": chained_claims,
}
