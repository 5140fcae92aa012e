"""What PTX's floating-point instructions compute, closely enough to follow a routine of CUDA's library.

An approximate instruction gives its exact value here, rounded.
"""

import math
import operator
import re
import struct
from collections.abc import Callable
from fractions import Fraction
from functools import cache
from typing import Any

from cutecheck.standalone.integer_ptx import as_integer, type_bits

FLOAT_CODES = {"f16": "<e", "bf16": "<f", "f32": "<f", "f64": "<d"}
ON_FLOATS: dict[str, Callable[..., Any]] = {
    **{name: getattr(operator, name) for name in ("add", "sub", "mul", "neg", "abs")},
    "fma": lambda a, b, c: a * b + c,
    "div": operator.truediv,
    "rcp": lambda a: 1 / a,
    "sqrt": math.sqrt,
    "rsqrt": lambda a: 1 / math.sqrt(a),
    "ex2": lambda a: math.pow(2, a),
    "lg2": math.log2,
    "min": lambda a, b: b if math.isnan(a) else min(a, b),
    "max": lambda a, b: b if math.isnan(a) else max(a, b),
    "copysign": lambda a, b: math.copysign(b, a),
    "cvt": lambda a: a,
}
TO_WHOLE: dict[str, Callable[[float], int]] = {
    "rni": round,
    "rzi": math.trunc,
    "rmi": math.floor,
    "rpi": math.ceil,
}


def float_of(dtype: str, bits: int) -> float:
    size = type_bits(dtype) // 8
    own = bytes(2 * (dtype == "bf16")) + (bits % 256**size).to_bytes(size, "little")
    return float(struct.unpack(FLOAT_CODES[dtype], own)[0])


def bits_of(dtype: str, value: Any, mode: str = "rn") -> int:
    """
    >>> [hex(bits_of("bf16", 1 + 2**-8, mode)) for mode in ("rn", "rp")]
    ['0x3f80', '0x3f81']
    """
    bits = int.from_bytes(struct.pack(FLOAT_CODES[dtype], value), "little")
    if dtype == "bf16":
        bits = bits + 0x7FFF + (bits >> 16 & 1) >> 16
    if mode == "rn" or not math.isfinite(value):
        return bits
    size = abs(float_of(dtype, bits))
    outward = mode == ("rm" if value < 0 else "rp")
    return bits + (size < abs(value)) if outward else bits - (size > abs(value))


def compared(how: str, a: float, b: float) -> bool:
    if math.isnan(a) or math.isnan(b):
        return how == "nan" or how.endswith("u")
    return how == "num" or (how != "nan" and getattr(operator, how[:2])(a, b))


@cache
def float_instruction(opcode: str) -> Callable[..., int]:
    """From bits to bits. It raises a LookupError for another instruction, and as Python does at a pole."""
    name, *qualifiers, source = opcode.split(".")
    target = qualifiers.pop() if name == "cvt" else source
    if name == "setp":
        return lambda *operands: compared(qualifiers[0], *(float_of(source, x) for x in operands))
    if target.endswith("x2"):
        half, bits = float_instruction(opcode.replace("x2", "")), type_bits(target) // 2
        if name == "cvt":
            return lambda high, low: half(high) << bits | half(low)
        return lambda *pairs: half(*(x >> bits for x in pairs)) << bits | half(*pairs)
    operation = ON_FLOATS[name]
    mode = next((x for x in qualifiers if re.fullmatch("r[nzmp]", x)), "rn")
    to_whole = next((TO_WHOLE[x] for x in qualifiers if x in TO_WHOLE), None)

    def computed(*operands: int) -> int:
        values: list[Any] = [
            float_of(source, x) if "f" in source else as_integer(source, x) for x in operands
        ]
        if "NaN" in qualifiers and any(map(math.isnan, values)):
            return bits_of(target, math.nan)
        value = operation(*values)
        if name == "fma" and source == "f64" and math.isfinite(value):
            value = operation(*map(Fraction, values)) or value
        if "sat" in qualifiers:
            value = max(0.0, min(value, 1.0))
        if to_whole and (math.isfinite(value) or "f" not in target):
            value = math.copysign(to_whole(value), value)
        return bits_of(target, value, mode) if "f" in target else int(value) % 2 ** type_bits(target)

    return computed
