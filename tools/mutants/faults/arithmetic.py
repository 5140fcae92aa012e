"""Faults in the DSL's operators and conversions. Each touches one type, one pair or one form."""

from collections.abc import Callable
from typing import Any

import cutlass
import cutlass.cute as cute
from cutlass import BFloat16, Float16, Float32, Float64, Int8, Int16, Int32, Int64, Uint8, Uint16, Uint32

from tools.mutants.planting import Mutant, Plant, wrapped

OPERATORS, TENSORS = "arithmetic/test_operators.py", "arithmetic/test_tensor_ssa.py"


def _where(method: str, applies: Callable[..., bool], fault: Callable[..., Any]) -> Plant:
    """`applies` is given the call's arguments, and `fault` the real method before them."""

    def faulty(real: Any, *arguments: Any, **named: Any) -> Any:
        return fault(real, *arguments) if applies(*arguments) else real(*arguments, **named)

    return wrapped(method if method.startswith("TensorSSA") else f"cutlass.Numeric.{method}", faulty)


def _is_constant(value: Any) -> bool:
    return isinstance(getattr(value, "value", None), int | float)


def _both(dtype: Any) -> Callable[..., bool]:
    return lambda a, b: a.dtype is dtype and getattr(b, "dtype", None) is dtype


MUTANTS = [
    Mutant(
        ">= compares Uint16 as signed",
        _where("__ge__", _both(Uint16), lambda real, a, b: real(Int16(a), Int16(b))),
        f"{OPERATORS} run_time.comparisons",
        r"a >= b of Uint16, Uint16: with a = 65529, b = 3 got False; right is Boolean 1",
    ),
    Mutant(
        "Int64 times Uint32 is a Uint32",
        _where(
            "__mul__",
            lambda a, b: (type(a), type(b)) == (Int64, Uint32),
            lambda real, a, b: real(Uint32(a), b),
        ),
        f"{OPERATORS} run_time.sums",
        r"a \* b of Int64, Uint32: got the type Uint32; right is Int64",
    ),
    Mutant(
        "a literal minus a Float16 is the other way round",
        _where("__rsub__", lambda a, _: a.dtype is Float16, lambda _, a, b: a - b),
        f"{OPERATORS} literal_left.sums",
        r"a - b of literal \w+, Float16: with",
    ),
    Mutant(
        "a folded // of Int8 truncates",
        _where(
            "__floordiv__", lambda a, b: _both(Int8)(a, b) and _is_constant(a), lambda _, a, b: Int8(a / b)
        ),
        f"{OPERATORS} folded.quotients",
        r"a // b of constant Int8, constant Int8: with",
    ),
    Mutant(
        "a Float64 is divided by a constant's reciprocal",
        _where(
            "__truediv__",
            lambda a, b: a.dtype is Float64 and _is_constant(b) and b.value != 0,
            lambda _, a, b: a * Float64(1 / b.value),
        ),
        f"{OPERATORS} constant_right.quotients",
        r"a / b of Float64, constant \w+: with",
    ),
    Mutant(
        ">>= copies the top bit of a Uint8",
        lambda _: setattr(Uint8, "__irshift__", lambda a, b: Uint8(Int8(a) >> Int8(b)).to((a >> b).dtype)),
        f"{OPERATORS} in_place.bits",
        r"a >>= b of Uint8, Uint8: with a = 249",
    ),
    Mutant(
        "!= of BFloat16 tensors is false for NaN",
        _where("TensorSSA.__ne__", _both(BFloat16), lambda _, a, b: (a < b) | (a > b)),
        f"{OPERATORS} tensor.comparisons",
        r"a != b of BFloat16 \(\d,\), BFloat16 \(\d,\): with .*nan",
    ),
    Mutant(
        "a scalar % an Int32 tensor is the other way round",
        _where("TensorSSA.__rmod__", lambda a, _: a.dtype is Int32, lambda _, a, b: a % cutlass.max(b, 1)),
        f"{OPERATORS} scalar_tensor.quotients",
        r"a % b of Int32, Int32 \(\d,\): with",
    ),
    Mutant(
        "a sum of an odd number of Float32 leaves out its start",
        _where(
            "TensorSSA.reduce",
            lambda a, *_: a.dtype is Float32 and cute.size(a.shape) % 2 == 1,
            lambda real, a, kind, _, profile: real(a, kind, 0.0, profile),
        ),
        f"{TENSORS} reduce_add",
        r"ADD, b, 0\) of Float32 \(1,\)",
    ),
    Mutant(
        "Float64 becomes Int64 by way of Float32",
        _where(
            "to", lambda a, to: (a.dtype, to) == (Float64, Int64), lambda real, a, to: real(Float32(a), to)
        ),
        "arithmetic/test_conversions.py run_time.to",
        r"a\.to\(Int64\) of Float64: with",
    ),
    Mutant(
        "a pair of Float32 becomes e5m2 by way of e4m3",
        _where(
            "TensorSSA.to",
            lambda a, to: (a.dtype, to, cute.size(a.shape)) == (Float32, cutlass.Float8E5M2, 2),
            lambda real, a, to: real(real(real(a, cutlass.Float8E4M3FN), Float32), to),
        ),
        "arithmetic/test_casts.py f32.e5m2",
        r"f32\.e5m2\.x2: the PTX has cvt\S+e4m3",
    ),
    Mutant(
        "Float32 becomes e4m3 by way of Float16",
        _where(
            "TensorSSA.to",
            lambda a, to: (a.dtype, to) == (Float32, cutlass.Float8E4M3FN),
            lambda real, a, to: real(real(a, Float16), to),
        ),
        "arithmetic/test_casts.py f32.e4m3",
        r"the PTX has cvt\.rn\.f16\S*, which rounds",
    ),
    Mutant(
        "an Int16 taken apart into e4m3 gives e5m2",
        _where(
            "TensorSSA.bitcast",
            lambda _, to: to is cutlass.Float8E4M3FN,
            lambda real, a, _: real(a, cutlass.Float8E5M2),
        ),
        "arithmetic/test_casts.py e4m3.f32.lanes",
        r"e4m3\.f32\.lanes: ",
    ),
]

KINDS = {"numbers": MUTANTS}
