"""Integer instructions, fast division, and inline assembly."""

from collections.abc import Callable, Iterator
from typing import Any

from cutecheck.cases.intrinsics.draws import Draw, between, one_of, with_edges
from cutecheck.cases.intrinsics.row import Row, Table, keywords, lanewise
from cutecheck.standalone.integer_ptx import as_integer, bit_field, permuted_bytes, with_bit_field

WORDS = ("s32", "u32", "s64", "u64")
POSITIONS = with_edges((0, 31, 32, 63, 64, 255), between(0, 40))
LARGEST = 2**31 - 1
DIVIDENDS = with_edges((0, 1, LARGEST, LARGEST - 1, 2**30), between(0, LARGEST))
DIVISORS = with_edges(
    (1, 2, 3, 7, 2**30, 2**30 + 1, LARGEST), lambda rng, _: 1 + rng.getrandbits(rng.randint(1, 30))
)


def _row(
    source: str, types: str, ptx: Any, right: Callable[..., Any], *draws: Draw | None, **rest: Any
) -> Row:
    return Row(source, types, ptx, lanewise(right), draws, **rest)


def _of_width(dtype: str) -> Iterator[Row]:
    bits, one, two = int(dtype[1:]), f"{dtype} -> {dtype}", f"{dtype} {dtype} -> {dtype}"
    size = 2**bits
    yield _row("arch.popc(a)", one, f"popc.b{bits} x0, a", lambda a: (a % size).bit_count())
    yield _row(
        "arch.clz(a)", f"{dtype} -> u32", f"clz.b{bits} x0, a", lambda a: bits - (a % size).bit_length()
    )
    yield _row("arch.brev(a)", one, f"brev.b{bits} x0, a", lambda a: int(f"{a % size:0{bits}b}"[::-1], 2))
    # The type of its result is not stated.
    yield _row(
        "cutlass.Uint32(arch.bfind(a))",
        f"{dtype} -> u32",
        f"bfind.{dtype} x0, a",
        lambda a: max(a, ~a).bit_length() - 1,
    )
    yield _row(
        "arch.bfe(a, start=b, length=c)",
        f"{dtype} s32 s32 -> {dtype}",
        f"bfe.{dtype} x0, a, b, c",
        lambda a, b, c: bit_field(dtype, a, b, c),
        *(None, POSITIONS, POSITIONS),
    )
    yield _row(
        "arch.bfi(a, b, start=c, length=d)",
        f"{dtype} {dtype} s32 s32 -> {dtype}",
        f"bfi.b{bits} x0, a, b, c, d",
        with_bit_field,
        *(None, None, POSITIONS, POSITIONS),
    )
    yield _row("arch.mul_hi(a, b)", two, f"mul.hi.{dtype} x0, a, b", lambda a, b: a * b >> bits)
    pairs = f"{dtype} {dtype} {dtype} {dtype} -> {dtype} {dtype}"
    yield _row(
        "arch.add_cc(a, b), arch.addc(c, d)",
        pairs,
        f"add.cc.u{bits} x0, a, b; addc.u{bits} x1, c, d",
        lambda a, b, c, d: [a + b, c + d + (a % size + b % size) // size],
    )
    yield _row(
        "arch.sub_cc(a, b), arch.subc(c, d)",
        pairs,
        f"sub.cc.u{bits} x0, a, b; subc.u{bits} x1, c, d",
        lambda a, b, c, d: [a - b, c - d - (a % size < b % size)],
    )
    yield _row(
        "arch.mad_cc(a, b, c), arch.madc(c, d, a)",
        pairs,
        f"mad.lo.cc.{dtype} x0, a, b, c; madc.lo.{dtype} x1, c, d, a",
        lambda a, b, c, d: [a * b + c, c * d + a + (a * b % size + c % size) // size],
    )


def _wide(dtype: str) -> Row:
    types = f"{dtype} {dtype} -> {dtype[0]}{2 * int(dtype[1:])}"
    return _row("arch.mul_wide(a, b)", types, f"mul.wide.{dtype} x0, a, b", lambda a, b: a * b)


def _of_24_bits(dtype: str, hi: bool | None) -> Iterator[Row]:
    def product(a: int, b: int) -> int:
        return as_integer(f"{dtype[0]}24", a) * as_integer(f"{dtype[0]}24", b) >> (16 if hi else 0)

    end, option = f"{'hi' if hi else 'lo'}.{dtype} x0, a, b", keywords(hi=hi)
    yield _row(f"arch.mul24(a, b{option})", f"{dtype} {dtype} -> {dtype}", f"mul24.{end}", product)
    three = f"{dtype} {dtype} {dtype} -> {dtype}"
    yield _row(f"arch.mad24(a, b, c{option})", three, f"mad24.{end}, c", lambda a, b, c: product(a, b) + c)


def _looked_up(table: int, a: int, b: int, c: int) -> int:
    rows = [(a >> x & 1) << 2 | (b >> x & 1) << 1 | c >> x & 1 for x in range(32)]
    return sum((table >> row & 1) << x for x, row in enumerate(rows))


def _lop3(table: int) -> Row:
    ptx = f"lop3.b32 x0, a, b, c, {table}"
    return _row(f"arch.lop3(a, b, c, {table})", "u32 u32 u32 -> u32", ptx, lambda *x: _looked_up(table, *x))


def _funnel(kind: str | None, direction: str, mode: str) -> Row:
    """The first operand is the low word, as in the manual. The docstring has it the other way round."""

    def right(low: int, high: int, count: int) -> int:
        count = min(count, 32) if mode == "clamp" else count % 32
        return (high << 32 | low) >> (32 - count if direction == "l" else count)

    source, ptx = f"arch.shf(a, b, c{keywords(kind=kind)})", f"shf.{direction}.{mode}.b32 x0, a, b, c"
    return _row(source, "u32 u32 s32 -> u32", ptx, right, None, None, POSITIONS)


def _saturated(value: int) -> int:
    return max(-LARGEST - 1, min(value, LARGEST))


def _divisions(maker: str) -> Iterator[Row]:
    named = {"subject": f"cute.{maker}"}
    both, draws = "div.u32 x0, a, {0}; rem.u32 x1, a, {0}", (DIVIDENDS, DIVISORS)
    two, right = "s32 s32 -> s32 s32", lambda a, b: list(divmod(a, b))
    yield _row(f"divmod(a, cute.{maker}(b))", two, both.format("b"), right, *draws, **named)
    yield _row(f"a // cute.{maker}(b), a % cute.{maker}(b)", two, both.format("b"), right, *draws, **named)
    for divisor in (1, 7, 64, 641, LARGEST):
        source = f"divmod(a, cute.{maker}({divisor}))"
        yield _row(
            source,
            "s32 -> s32 s32",
            both.format(divisor),
            lambda a, b=divisor: right(a, b),
            DIVIDENDS,
            **named,
        )


def inline_rows(function: str, predicate: str) -> Iterator[Row]:
    def call(text: str, rest: str, results: str = "cutlass.Int32") -> str:
        return f"{function}({text!r}, write_only_types=[{results}], {rest})"

    less = "sub.s32 {$w0}, {$r0}, {$r1};"
    yield _row(call(less, "read_only_args=[a, b]"), "s32 s32 -> s32", "sub.s32 x0, a, b", lambda a, b: a - b)
    pure = call(less, "read_only_args=[a, 5], has_side_effects=False")
    yield _row(pure, "s32 -> s32", "sub.s32 x0, a, 5", lambda a: a - 5)
    yield _row(
        call("lop3.b32 {$w0}, {$r0}, {$r1}, {$r2}, {$r3};", "read_only_args=[a, b, c, 0xCA]"),
        "s32 s32 s32 -> s32",
        "lop3.b32 x0, a, b, c, 0xCA",
        lambda a, b, c: a & b | ~a & c,
    )
    yield _row(
        call("copysign.f32 {$w0}, {$r0}, {$r1};", "read_only_args=[a, 2.5]", "cutlass.Float32"),
        "f32 -> f32",
        "copysign.f32 x0, a, 0f40200000",
        lambda a: 2.5 * a,
        one_of(1.0, -1.0),
    )
    yield _row(
        call(
            "not.b64 {$w0}, {$r1}; neg.s16 {$w1}, {$r0};",
            "read_only_args=[a, b]",
            "cutlass.Int64, cutlass.Int16",
        ),
        "s16 s64 -> s64 s16",
        "not.b64 x0, b; neg.s16 x1, a",
        lambda a, b: [~b, -a],
    )
    yield _row(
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
    return _row(
        source, "s32 pred -> s32", ptx, lambda a, b: a << number if b or not guarded else a, subject="asm"
    )


BITS = Table(
    "integers",
    [
        *(row for dtype in WORDS for row in _of_width(dtype)),
        *map(_wide, ("s16", "u16", "s32", "u32")),
        *(row for dtype in ("s32", "u32") for hi in (None, True) for row in _of_24_bits(dtype, hi)),
        _row(
            "arch.add_sat_int(a, b)", "s32 s32 -> s32", "add.sat.s32 x0, a, b", lambda a, b: _saturated(a + b)
        ),
        _row(
            "arch.sub_sat_int(a, b)", "s32 s32 -> s32", "sub.sat.s32 x0, a, b", lambda a, b: _saturated(a - b)
        ),
        *map(_lop3, (0xCA, 0x96, 0x1A)),
        _funnel(None, "l", "wrap"),
        _funnel("r", "r", "wrap"),
        _funnel("clamp_left", "l", "clamp"),
        _funnel("clamp_right", "r", "clamp"),
        _row("arch.prmt(a, b, c)", "s32 s32 s32 -> s32", "prmt.b32 x0, a, b, c", permuted_bytes),
        _row(
            "arch.log2_of_pow2_int(a)",
            "s32 -> s32",
            "brev.b32 t, a; bfind.shiftamt.u32 x0, t",
            lambda a: a.bit_length() - 1,
            lambda _, thread: 1 << thread % 31,
        ),
        *_divisions("FastDivmodDivisor"),
        *_divisions("fast_divmod_create_divisor"),
        *_divisions("FastDivmodDivisorV2"),
        *inline_rows("arch.inline_ptx", "predicate"),
        _immediate("cutlass.Int32(3)", 3),
        _immediate("cutlass.Int32(cute.size(cute.make_layout((2, 3))))", 6),
        _immediate("cutlass.Int32(cutlass.Int32(3).ir_value()) * 4 + 1", 13),
        _immediate("cutlass.Int32(cutlass.Int32(3).ir_value()) * 4 + 1", 13, guarded=True),
    ],
)
