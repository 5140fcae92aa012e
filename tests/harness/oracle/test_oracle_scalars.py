"""The typed values, against numpy's casts, exact fractions and values worked out by hand."""

import math
import random
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest

from cutecheck.oracle import scalars
from cutecheck.oracle.scalars.operators import binary, is_same
from cutecheck.oracle.scalars.types import INTEGERS, TYPES

NAMES = vars(scalars) | {"min": scalars.minimum, "max": scalars.maximum, "nan": math.nan, "inf": math.inf}
NUMPY_FLOATS = {"Float16": np.float16, "BFloat16": ml_dtypes.bfloat16, "Float32": np.float32}


@pytest.mark.parametrize(
    ("expression", "right"),
    [
        ("Int8(100) + Int8(100)", "Int8(-56)"),
        ("Int8(100) + 100", "Int32(200)"),
        ("2**31 - Int8(1)", "Int64(2147483647)"),
        ("Uint64(10) + Int32(-1)", "Uint64(9)"),
        ("Uint8(200) + Int16(-1)", "Int16(199)"),
        ("Uint32(1) > -1", "Boolean(False)"),
        ("Int32(-7) // 2", "Int32(-4)"),
        ("Int32(-8) % 2", "Int32(0)"),
        ("Int64(1) / 4", "Float32(0.25)"),
        ("Int8(-128) >> Int8(7)", "Int8(-1)"),
        ("Uint8(128) >> Uint8(7)", "Uint8(1)"),
        ("Int8(3) ** Int8(5)", "Int8(-13)"),
        ("abs(Uint8(200))", "Uint8(200)"),
        ("~Boolean(True)", "Boolean(False)"),
        ("Boolean(True) + Boolean(True)", "Boolean(True)"),
        ("Boolean(nan)", "Boolean(True)"),
        ("Float16(1) + 1", "Float32(2.0)"),
        ("BFloat16(1) + Int16(1)", "BFloat16(2.0)"),
        ("BFloat16(1) + Float16(1)", "Float16(2.0)"),
        ("Float32(2**24) + 1 + 1", "Float32(16777216.0)"),
        ("Float32(-1) / 0.0", "Float32(-inf)"),
        ("Float16(65520)", "Float16(inf)"),
        ("Float32(-2.9).to(Int8)", "Int8(-2)"),
        ("max(1.0, Float32(nan), 2.0)", "Float32(nan)"),
        ("max([Int8(3), Int16(2)])", "Int16(3)"),
        ("list(range(Int8(2)))", "[0, 1]"),
    ],
)
def test_a_value(expression, right):
    assert repr(eval(expression, NAMES)) == right


@pytest.mark.parametrize(
    "expression",
    [
        "Int32(1) // 0",
        "Int8(-128) % Int8(-1)",
        "Int32(-7) % 2",
        "Float64(1) // Float64(0.1)",
        "Int32(1) << 32",
        "Int32(1) >> -1",
        "Int32(2) ** -1",
        "min(Float32(0.0), -0.0)",
        "Float32(2) ** 0.5",
        "Uint8(Float32(256))",
        "Int32(Float32(nan))",
        "Int64(Float64(2**63))",
    ],
)
def test_what_is_undefined_raises(expression):
    with pytest.raises(scalars.UndefinedError):
        eval(expression, NAMES)


@pytest.mark.parametrize("name", NUMPY_FLOATS)
def test_float_arithmetic_equals_numpy(name):
    own, dtype = TYPES[name], np.dtype(NUMPY_FLOATS[name])
    xs, ys = np.frombuffer(random.Random(0).randbytes(2000 * dtype.itemsize), dtype).reshape(2, -1)
    with np.errstate(all="ignore"):
        for symbol, results in {"+": xs + ys, "*": xs * ys, "/": xs / ys, "%": np.fmod(xs, ys)}.items():
            for x, y, right in zip(xs, ys, results, strict=True):
                assert is_same(binary(symbol, own, float(x), own, float(y), "legacy"), float(right))


@pytest.mark.parametrize("name", ["BFloat16", "Float32"])
def test_a_wide_integer_is_rounded_once(name):
    step = 2 ** (63 - TYPES[name].precision)
    for tie in (2**62 + step // 2, 2**62 + 3 * step // 2):
        for number in (tie - 1, tie, tie + 1, 1 - tie, -tie, -tie - 1):
            assert TYPES[name].convert(number) == round(Fraction(number, step)) * step


def test_integer_casts_equal_numpy():
    numbers = np.frombuffer(random.Random(0).randbytes(800), np.int64)
    for own in INTEGERS:
        assert [own.convert(x) for x in numbers.tolist()] == numbers.astype(own.name.lower()).tolist()
