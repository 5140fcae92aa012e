"""The number formats, by their PTX names."""

from dataclasses import dataclass

import ml_dtypes
import numpy as np

TF32_MASK = 0xFFFFE000


@dataclass(frozen=True)
class Format:
    storage: np.dtype
    fraction_bits: int = 0  # 0 for an integer type
    min_exponent: int = 0  # of a normal value

    @property
    def size(self) -> int:
        return self.storage.itemsize

    @property
    def is_float(self) -> bool:
        return self.fraction_bits > 0

    @property
    def largest(self) -> float:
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
    "f64": Format(np.dtype(np.float64), 52, -1022),
    "f32": Format(np.dtype(np.float32), 23, -126),
    "tf32": Format(np.dtype(np.float32), 10, -126),
    "f16": Format(np.dtype(np.float16), 10, -14),
    "bf16": Format(np.dtype(ml_dtypes.bfloat16), 7, -126),
    "e4m3": Format(np.dtype(ml_dtypes.float8_e4m3fn), 3, -6),
    "e5m2": Format(np.dtype(ml_dtypes.float8_e5m2), 2, -14),
    **{
        f"{kind}{8 * size}": Format(np.dtype(f"{code}{size}"))
        for kind, code in ("si", "uu")
        for size in (1, 2, 4)
    },
}


def bits(values: np.ndarray) -> np.ndarray:
    """The same memory as unsigned integers, in which -0 differs from 0 and a NaN equals itself."""
    return values.view(f"u{values.itemsize}")


def decode(name: str, values: np.ndarray) -> np.ndarray:
    """The exact values, as float64. A tensor core ignores the low 13 bits of a tf32."""
    with np.errstate(invalid="ignore"):
        return ((bits(values) & TF32_MASK).view(np.float32) if name == "tf32" else values).astype(np.float64)
