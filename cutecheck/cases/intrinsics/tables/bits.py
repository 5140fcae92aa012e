"""Integer instructions, and fast division."""

from collections.abc import Iterator

from cutecheck.cases.intrinsics.draws import between, with_edges
from cutecheck.cases.intrinsics.row import Row, Table, keywords, lane_row
from cutecheck.standalone.integer_ptx import as_integer, bit_field, looked_up, permuted_bytes, with_bit_field

WORDS = ("s32", "u32", "s64", "u64")
POSITIONS = with_edges((0, 31, 32, 63, 64, 255), between(0, 40))
LARGEST = 2**31 - 1
DIVIDENDS = with_edges((0, 1, LARGEST, LARGEST - 1, 2**30), between(0, LARGEST))
DIVISORS = with_edges(
    (1, 2, 3, 7, 2**30, 2**30 + 1, LARGEST), lambda rng, _: 1 + rng.getrandbits(rng.randint(1, 30))
)


def _of_width(dtype: str) -> Iterator[Row]:
    bits, one, two = int(dtype[1:]), f"{dtype} -> {dtype}", f"{dtype} {dtype} -> {dtype}"
    size = 2**bits
    yield lane_row("arch.popc(a)", one, f"popc.b{bits} x0, a", lambda a: (a % size).bit_count())
    yield lane_row(
        "arch.clz(a)", f"{dtype} -> u32", f"clz.b{bits} x0, a", lambda a: bits - (a % size).bit_length()
    )
    yield lane_row("arch.brev(a)", one, f"brev.b{bits} x0, a", lambda a: int(f"{a % size:0{bits}b}"[::-1], 2))
    # The type of its result is not stated.
    yield lane_row(
        "cutlass.Uint32(arch.bfind(a))",
        f"{dtype} -> u32",
        f"bfind.{dtype} x0, a",
        lambda a: max(a, ~a).bit_length() - 1,
    )
    yield lane_row(
        "arch.bfe(a, start=b, length=c)",
        f"{dtype} s32 s32 -> {dtype}",
        f"bfe.{dtype} x0, a, b, c",
        lambda a, b, c: bit_field(dtype, a, b, c),
        *(None, POSITIONS, POSITIONS),
    )
    yield lane_row(
        "arch.bfi(a, b, start=c, length=d)",
        f"{dtype} {dtype} s32 s32 -> {dtype}",
        f"bfi.b{bits} x0, a, b, c, d",
        with_bit_field,
        *(None, None, POSITIONS, POSITIONS),
    )
    yield lane_row("arch.mul_hi(a, b)", two, f"mul.hi.{dtype} x0, a, b", lambda a, b: a * b >> bits)
    pairs = f"{dtype} {dtype} {dtype} {dtype} -> {dtype} {dtype}"
    yield lane_row(
        "arch.add_cc(a, b), arch.addc(c, d)",
        pairs,
        f"add.cc.u{bits} x0, a, b; addc.u{bits} x1, c, d",
        lambda a, b, c, d: [a + b, c + d + (a % size + b % size) // size],
    )
    yield lane_row(
        "arch.sub_cc(a, b), arch.subc(c, d)",
        pairs,
        f"sub.cc.u{bits} x0, a, b; subc.u{bits} x1, c, d",
        lambda a, b, c, d: [a - b, c - d - (a % size < b % size)],
    )
    yield lane_row(
        "arch.mad_cc(a, b, c), arch.madc(c, d, a)",
        pairs,
        f"mad.lo.cc.{dtype} x0, a, b, c; madc.lo.{dtype} x1, c, d, a",
        lambda a, b, c, d: [a * b + c, c * d + a + (a * b % size + c % size) // size],
    )


def _wide(dtype: str) -> Row:
    types = f"{dtype} {dtype} -> {dtype[0]}{2 * int(dtype[1:])}"
    return lane_row("arch.mul_wide(a, b)", types, f"mul.wide.{dtype} x0, a, b", lambda a, b: a * b)


def _of_24_bits(dtype: str, hi: bool | None) -> Iterator[Row]:
    def product(a: int, b: int) -> int:
        return as_integer(f"{dtype[0]}24", a) * as_integer(f"{dtype[0]}24", b) >> (16 if hi else 0)

    end, option = f"{'hi' if hi else 'lo'}.{dtype} x0, a, b", keywords(hi=hi)
    yield lane_row(f"arch.mul24(a, b{option})", f"{dtype} {dtype} -> {dtype}", f"mul24.{end}", product)
    three = f"{dtype} {dtype} {dtype} -> {dtype}"
    yield lane_row(
        f"arch.mad24(a, b, c{option})", three, f"mad24.{end}, c", lambda a, b, c: product(a, b) + c
    )


def _lop3(table: int) -> Row:
    ptx = f"lop3.b32 x0, a, b, c, {table}"
    return lane_row(
        f"arch.lop3(a, b, c, {table})", "u32 u32 u32 -> u32", ptx, lambda a, b, c: looked_up(a, b, c, table)
    )


def _funnel(kind: str | None, direction: str, mode: str) -> Row:
    """The first operand is the low word, as in the manual. The docstring has it the other way round."""

    def right(low: int, high: int, count: int) -> int:
        count = min(count, 32) if mode == "clamp" else count % 32
        return (high << 32 | low) >> (32 - count if direction == "l" else count)

    source, ptx = f"arch.shf(a, b, c{keywords(kind=kind)})", f"shf.{direction}.{mode}.b32 x0, a, b, c"
    return lane_row(source, "u32 u32 s32 -> u32", ptx, right, None, None, POSITIONS)


def _saturated(value: int) -> int:
    return max(-LARGEST - 1, min(value, LARGEST))


def _divisions(maker: str) -> Iterator[Row]:
    named = {"subject": f"cute.{maker}"}
    both, draws = "div.u32 x0, a, {0}; rem.u32 x1, a, {0}", (DIVIDENDS, DIVISORS)
    two, right = "s32 s32 -> s32 s32", lambda a, b: list(divmod(a, b))
    yield lane_row(f"divmod(a, cute.{maker}(b))", two, both.format("b"), right, *draws, **named)
    yield lane_row(
        f"a // cute.{maker}(b), a % cute.{maker}(b)", two, both.format("b"), right, *draws, **named
    )
    for divisor in (1, 7, 64, 641, LARGEST):
        source = f"divmod(a, cute.{maker}({divisor}))"
        yield lane_row(
            source,
            "s32 -> s32 s32",
            both.format(divisor),
            lambda a, b=divisor: right(a, b),
            DIVIDENDS,
            **named,
        )


BITS = Table(
    "integers",
    [
        *(row for dtype in WORDS for row in _of_width(dtype)),
        *map(_wide, ("s16", "u16", "s32", "u32")),
        *(row for dtype in ("s32", "u32") for hi in (None, True) for row in _of_24_bits(dtype, hi)),
        lane_row(
            "arch.add_sat_int(a, b)", "s32 s32 -> s32", "add.sat.s32 x0, a, b", lambda a, b: _saturated(a + b)
        ),
        lane_row(
            "arch.sub_sat_int(a, b)", "s32 s32 -> s32", "sub.sat.s32 x0, a, b", lambda a, b: _saturated(a - b)
        ),
        *map(_lop3, (0xCA, 0x96, 0x1A)),
        _funnel(None, "l", "wrap"),
        _funnel("r", "r", "wrap"),
        _funnel("clamp_left", "l", "clamp"),
        _funnel("clamp_right", "r", "clamp"),
        lane_row("arch.prmt(a, b, c)", "s32 s32 s32 -> s32", "prmt.b32 x0, a, b, c", permuted_bytes),
        lane_row(
            "arch.log2_of_pow2_int(a)",
            "s32 -> s32",
            "brev.b32 t, a; bfind.shiftamt.u32 x0, t",
            lambda a: a.bit_length() - 1,
            lambda _, thread: 1 << thread % 31,
        ),
        *_divisions("FastDivmodDivisor"),
        *_divisions("fast_divmod_create_divisor"),
        *_divisions("FastDivmodDivisorV2"),
    ],
)
