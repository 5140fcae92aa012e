"""An operand's memory: its elements, with poison around them and in every gap between them."""

from dataclasses import dataclass

import numpy as np

from cutecheck.check.mismatch import CheckError
from cutecheck.oracle.formats import bits

GUARD_BYTES = 1024
# All ones is a NaN in every float format, and never the one that a GPU makes.
FLOAT_POISON, INTEGER_POISON = 0xFF, 0xA5


@dataclass(frozen=True)
class Memory:
    name: str
    dtype: np.dtype
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # in elements
    guard: int = GUARD_BYTES

    @property
    def span(self) -> int:
        """The bytes from the first element to the end of the last."""
        last = sum((extent - 1) * stride for extent, stride in zip(self.shape, self.strides, strict=True))
        return (last + 1) * self.dtype.itemsize if all(self.shape) else 0

    def image(self, values: np.ndarray | None, is_output: bool) -> np.ndarray:
        """The bytes before a launch. Without `values`, the elements are poison too."""
        poison = INTEGER_POISON if self.dtype.kind in "iub" else FLOAT_POISON
        size = 2 * self.guard + -(-self.span // 16) * 16
        image = np.full(size, poison, np.uint8) if is_output else self._input_filling(size)
        if values is not None:
            self.elements(image)[...] = values
        return image

    def elements(self, image: np.ndarray) -> np.ndarray:
        strides = tuple(stride * self.dtype.itemsize for stride in self.strides)
        return np.ndarray(self.shape, self.dtype, image, self.guard, strides)

    def require_contained(self, before: np.ndarray, after: np.ndarray, is_output: bool) -> None:
        """Nothing may change but an output's own elements."""
        if is_output:
            after = after.copy()
            bits(self.elements(after))[...] = bits(self.elements(before))
        if np.array_equal(before, after):
            return
        changed = np.flatnonzero(before != after) - self.guard
        first = int(changed[0])
        if first < 0:
            where = f"written out of bounds, from {-first} bytes before its start"
        elif first >= self.span:
            where = f"written out of bounds, from {first - self.span} bytes past its end"
        elif is_output:
            where = f"written out of bounds, in the padding at byte {first}"
        else:
            where = f"changed, from byte {first}, though it is an input"
        raise CheckError(f"{self.name}: {len(changed):,} bytes were {where}")

    def _input_filling(self, size: int) -> np.ndarray:
        """The extremes in turn, outward from both ends. No one value would spoil a sum, a max and a min.

        None is an output's poison, so a copy from past an input's end to past an output's shows too.
        """
        extremes, width = _extremes(self.dtype), self.dtype.itemsize
        start, end = self.guard // width, (self.guard + self.span) // width
        filling = np.resize(np.roll(extremes, end), size // width)
        filling[:start] = np.resize(extremes, start)[::-1]
        return filling.view(np.uint8)


def _extremes(dtype: np.dtype) -> np.ndarray:
    """The highest comes first, since a GPU's max passes over a NaN."""
    import ml_dtypes

    if dtype.kind == "b":
        return np.array([True, False])
    if "int" in dtype.name:
        limits = ml_dtypes.iinfo(dtype)
        return np.array([limits.max, limits.min], dtype)
    highest = np.inf if np.isinf(np.array(np.inf).astype(dtype)) else float(ml_dtypes.finfo(dtype).max)
    return np.array([highest, np.nan, -highest]).astype(dtype)
