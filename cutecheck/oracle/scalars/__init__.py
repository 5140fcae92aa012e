"""The DSL's scalar types as plain Python, on which CPython can run a jitted function's source.

>>> Int8(100) + Int8(100), Int8(100) + 100, Uint8(200) > Int8(-1), Float16(2049)
(Int8(-56), Int32(200), Boolean(False), Float16(2048.0))
"""

from cutecheck.oracle.scalars.types import UndefinedError
from cutecheck.oracle.scalars.values import (
    CLASSES,
    BFloat16,
    Boolean,
    Float16,
    Float32,
    Float64,
    Int8,
    Int16,
    Int32,
    Int64,
    Numeric,
    Uint8,
    Uint16,
    Uint32,
    Uint64,
    as_numeric,
    maximum,
    minimum,
)

__all__ = [
    "CLASSES",
    "BFloat16",
    "Boolean",
    "Float16",
    "Float32",
    "Float64",
    "Int8",
    "Int16",
    "Int32",
    "Int64",
    "Numeric",
    "Uint8",
    "Uint16",
    "Uint32",
    "Uint64",
    "UndefinedError",
    "as_numeric",
    "maximum",
    "minimum",
]
