"""Inline assembly: through `inline_ptx`, and through LLVM as libraries of kernels do."""

from collections.abc import Iterator

from cutecheck.cases.intrinsics.draws import one_of
from cutecheck.cases.intrinsics.row import NO_DETAIL, Row, Table, lane_row
from cutecheck.check.claim import ExpectedBug

FLOAT_CONSTANT = ExpectedBug("inline_ptx_float_constant_refused", f"constraint 'n' expects|{NO_DETAIL}")


def inline_rows(function: str, predicate: str) -> Iterator[Row]:
    def call(text: str, rest: str, results: str = "cutlass.Int32") -> str:
        return f"{function}({text!r}, write_only_types=[{results}], {rest})"

    less = "sub.s32 {$w0}, {$r0}, {$r1};"
    yield lane_row(
        call(less, "read_only_args=[a, b]"), "s32 s32 -> s32", "sub.s32 x0, a, b", lambda a, b: a - b
    )
    pure = call(less, "read_only_args=[a, 5], has_side_effects=False")
    yield lane_row(pure, "s32 -> s32", "sub.s32 x0, a, 5", lambda a: a - 5)
    yield lane_row(
        call("lop3.b32 {$w0}, {$r0}, {$r1}, {$r2}, {$r3};", "read_only_args=[a, b, c, 0xCA]"),
        "s32 s32 s32 -> s32",
        "lop3.b32 x0, a, b, c, 0xCA",
        lambda a, b, c: a & b | ~a & c,
    )
    yield lane_row(
        call("copysign.f32 {$w0}, {$r0}, {$r1};", "read_only_args=[a, 2.5]", "cutlass.Float32"),
        "f32 -> f32",
        "copysign.f32 x0, a, 0f40200000",
        lambda a: 2.5 * a,
        one_of(1.0, -1.0),
        bugs=[FLOAT_CONSTANT],
    )
    yield lane_row(
        call(
            "not.b64 {$w0}, {$r1}; neg.s16 {$w1}, {$r0};",
            "read_only_args=[a, b]",
            "cutlass.Int64, cutlass.Int16",
        ),
        "s16 s64 -> s64 s16",
        "not.b64 x0, b; neg.s16 x1, a",
        lambda a, b: [~b, -a],
    )
    yield lane_row(
        call("st.global.b32 [{$r0}], {$r1};", f"read_only_args=[at(p), a], {predicate}=b", ""),
        "s32 pred -> @ s32",
        "@b st.global.b32 [p], a",
        lambda a, b, old, *_: a if b else old,
    )


def _immediate(value: str, number: int, guarded: bool = False) -> Row:
    """An operand of constraint `n` must still be a constant when the compiler has done with it."""
    call = f"assembly('shl.b32 $0, $1, $2;', '=r,r,n', [a, {value}], cutlass.Int32)"
    source = f"only_if(b, lambda: {call}, a)" if guarded else call
    ptx = f"mov.b32 x0, a; {'@b ' * guarded}shl.b32 x0, a, {number}"
    return lane_row(
        source, "s32 pred -> s32", ptx, lambda a, b: a << number if b or not guarded else a, subject="asm"
    )


ASSEMBLY = Table(
    "assembly",
    [
        *inline_rows("arch.inline_ptx", "predicate"),
        _immediate("cutlass.Int32(3)", 3),
        _immediate("cutlass.Int32(cute.size(cute.make_layout((2, 3))))", 6),
        _immediate("cutlass.Int32(cutlass.Int32(3).ir_value()) * 4 + 1", 13),
        _immediate("cutlass.Int32(cutlass.Int32(3).ir_value()) * 4 + 1", 13, guarded=True),
    ],
)
