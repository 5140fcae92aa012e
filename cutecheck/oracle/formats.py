"""The number formats, by their PTX names."""

import importlib
from dataclasses import dataclass
from functools import cache

import numpy as np

TF32_MASK = 0xFFFFE000


@cache
def numpy_type(name: str) -> np.dtype:
    """ml_dtypes takes as long to import as the DSL, and most tests of layouts and PTX never need it."""
    return np.dtype(getattr(np, name, None) or getattr(importlib.import_module("ml_dtypes"), name, name))


@dataclass(frozen=True)
class Format:
    bits: int
    type_name: str  # in numpy or ml_dtypes
    fraction_bits: int = 0
    min_exponent: int = 0  # of a normal value

    @property
    def storage(self) -> np.dtype:
        """Of one value in numpy, which gives a whole byte to a narrower one."""
        return numpy_type(self.type_name)

    @property
    def size(self) -> int:
        """In bytes."""
        if self.bits % 8:
            raise ValueError(f"a value of {self.bits} bits has no size in bytes")
        return self.bits // 8

    @property
    def is_float(self) -> bool:
        return self.min_exponent < 0 or self.fraction_bits > 0

    @property
    def largest(self) -> float:
        import ml_dtypes

        return float((ml_dtypes.finfo if self.is_float else ml_dtypes.iinfo)(self.storage).max)

    @property
    def exact_integers(self) -> int:
        """Every integer up to this magnitude is a value of the format."""
        return 2 ** (self.fraction_bits + 1) if self.is_float else int(self.largest)

    def encode(self, values: np.ndarray) -> np.ndarray:
        """Round to nearest even."""
        with np.errstate(over="ignore", invalid="ignore"):
            return values.astype(self.storage)


FORMATS = {
    "f64": Format(64, "float64", 52, -1022),
    "f32": Format(32, "float32", 23, -126),
    "tf32": Format(32, "float32", 10, -126),
    "f16": Format(16, "float16", 10, -14),
    "bf16": Format(16, "bfloat16", 7, -126),
    "e4m3": Format(8, "float8_e4m3fn", 3, -6),
    "e5m2": Format(8, "float8_e5m2", 2, -14),
    "ue8m0": Format(8, "float8_e8m0fnu", 0, -127),
    "e3m2": Format(6, "float6_e3m2fn", 2, -2),
    "e2m3": Format(6, "float6_e2m3fn", 3, 0),
    "e2m1": Format(4, "float4_e2m1fn", 1, 0),
    "s4": Format(4, "int4"),
    "u4": Format(4, "uint4"),
    **{f"s{width}": Format(width, f"int{width}") for width in (8, 16, 32, 64)},
    **{f"u{width}": Format(width, f"uint{width}") for width in (8, 16, 32, 64)},
}


def bits(values: np.ndarray) -> np.ndarray:
    """The same memory as unsigned integers, in which -0 differs from 0 and a NaN equals itself."""
    return values.view(f"u{values.itemsize}")


def packed_bytes(name: str, values: np.ndarray) -> np.ndarray:
    """The values as they lie in memory with no padding, the first in the lowest bits.

    >>> packed_bytes("e2m1", FORMATS["e2m1"].encode(np.array([1.0, -6.0]))).tolist()
    [242]
    """
    whole = np.ascontiguousarray(values).reshape(-1, 1).view(np.uint8)
    kept = np.unpackbits(whole, axis=1, bitorder="little")[:, : FORMATS[name].bits]
    return np.packbits(kept, bitorder="little")


def decode(name: str, values: np.ndarray) -> np.ndarray:
    """The exact values, as float64. A tensor core ignores the low 13 bits of a tf32."""
    with np.errstate(invalid="ignore"):
        return ((bits(values) & TF32_MASK).view(np.float32) if name == "tf32" else values).astype(np.float64)
