"""The conversion helpers of `cute.arch`. A vector of narrow values comes, and goes, as one word."""

import math
from collections.abc import Iterator
from typing import Any

from cutecheck.cases.intrinsics.row import Routine, Row, Table, lanewise
from cutecheck.oracle.intrinsics.floats import rounded
from cutecheck.standalone.float_ptx import bits_of
from cutecheck.standalone.integer_ptx import as_integer

E2M1 = (0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0)
E4M3 = (0x00, 0x38, 0x40, 0x44, 0x48, 0x4A, 0x4C, 0x4E, 0x50)  # of 0 to 8


def _elements(word: int, bits: int, count: int) -> list[int]:
    return [as_integer(f"s{bits}", word >> bits * index) for index in range(count)]


def _every_byte(rng: Any, thread: int) -> int:
    """Over the grid, each byte of the word takes every value."""
    return int.from_bytes(
        bytes((thread * step + step // 2) % 256 for step in (37, 91, 173, 251, 7, 59, 113, 199)), "little"
    )


def _widened(call: str, bits: int, count: int, gives: str, **rest: Any) -> Row:
    size = bits * count
    return Row(
        f"arch.{call.format(f'vector_in(a, cutlass.Int{bits})')}",
        f"u{size} ->{f' {gives}' * count}",
        Routine(),
        lanewise(lambda a: [float(x) for x in _elements(a, bits, count)]),
        [lambda *where: _every_byte(*where) % 2**size],
        **rest,
    )


def _from_e2m1(count: int) -> Row:
    pairs = range(count // 2)
    steps = [
        f"bfe.u32 t, a, {8 * x}, 8; cvt.rn.f16x2.e2m1x2 t, t; mov.b32 {{x{2 * x}, x{2 * x + 1}}}, t"
        for x in pairs
    ]
    return Row(
        f"arch.cvt_f4e2m1x{count}_to_f16x{count}(vector_in(a, cutlass.Int4))",
        f"u{4 * count} ->{' f16' * count}",
        "; ".join(steps),
        lanewise(lambda a: [math.copysign(E2M1[x & 7], x) for x in _elements(a, 4, count)]),
        [lambda *where: _every_byte(*where) % 16**count],
        "sm_100f",
    )


def _e4m3_word(a: int) -> int:
    return int.from_bytes(bytes(E4M3[abs(x)] | 0x80 * (x < 0) for x in _elements(a, 4, 8)), "little")


def _finite_bf16(a: float) -> float:
    largest = rounded("bf16", 1e39, "rz")
    return a if math.isnan(a) else max(-largest, min(rounded("bf16", a), largest))


def _rows() -> Iterator[Row]:
    yield Row(
        "arch.cvt_f32_bf16(a.ir_value())",
        "f32 -> bf16",
        "cvt.rn.bf16.f32 x0, a",
        lanewise(lambda a: rounded("bf16", a)),
    )
    yield Row(
        "arch.cvt_f32_tf32(a)",
        "f32 -> s32",
        "cvt.rna.tf32.f32 x0, a",
        lanewise(lambda a: bits_of("f32", rounded("tf32", a, "rna"))),
        [lambda rng, _: 1 + rng.randrange(4096) / 4096],  # a quarter of them are ties
    )
    yield Row(
        "arch.cvt_f32x2_bf16x2(tensor_of(a, b))",
        "f32 f32 -> bf16 bf16",
        "cvt.rn.satfinite.bf16x2.f32 t, b, a; mov.b32 {x0, x1}, t",
        lambda thread: [_finite_bf16(x) for x in thread.inputs],
    )
    yield from (_widened(f"cvt_i8x{count}_to_f32x{count}({{}})", 8, count, "f32") for count in (2, 4))
    yield from (_widened(f"cvt_i8_bf16_intrinsic({{}}, {count})", 8, count, "bf16") for count in (2, 8))
    for count in (2, 4, 8):
        yield _widened(f"cvt_i4x{count}_to_bf16x{count}({{}})", 4, count, "bf16")
        yield _from_e2m1(count)
    # It takes only sm_100a, for which earlier releases can't compile without a driver.
    yield _widened("cvt_i4_bf16_intrinsic({}, 8)", 4, 8, "bf16", needs="sm_100a", since="4.5")
    source = "word_of(arch.cvt_i4_mxf8_intrinsic(vector_in(a, cutlass.Int4), 8, cutlass.Int8))"
    yield Row(source, "u32 -> u64", Routine(), lanewise(_e4m3_word))
    yield Row(
        "word_of(arch.sext_unpacked_i4_i8_intrinsic(vector_in(a, cutlass.Int8), 4))",
        "u32 -> u32",
        Routine(),
        lanewise(lambda a: int.from_bytes(bytes(x % 256 for x in _elements(a, 4, 8)[::2]), "little")),
        [lambda *where: _every_byte(*where) & 0x0F0F0F0F],
    )


CONVERSIONS = Table("conversions", list(_rows()))
