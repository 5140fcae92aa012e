"""What TMA moves between a tensor and its boxes in shared memory. The last axis is the contiguous one."""

import math
from collections.abc import Callable

import numpy as np

from cutecheck.oracle.shared_memory import to_image

# Each takes what global memory held, and what shared memory holds.
REDUCTIONS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "add": np.add,
    "min": np.minimum,
    "max": np.maximum,
    "inc": lambda old, limit: np.where(old >= limit, 0, old + 1),
    "dec": lambda old, limit: np.where((old == 0) | (old > limit), limit, old - 1),
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
}


def box_counts(shape: tuple[int, ...], box: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(math.ceil(extent / side) for extent, side in zip(shape, box, strict=True))


def covered_shape(shape: tuple[int, ...], box: tuple[int, ...]) -> tuple[int, ...]:
    """Of the whole boxes that cover the tensor, their overhang included."""
    return tuple(count * side for count, side in zip(box_counts(shape, box), box, strict=True))


def box_images(tensor: np.ndarray, box: tuple[int, ...], swizzle: int) -> np.ndarray:
    """[box, element]: shared memory after each box's load. What overhangs the tensor is filled with zeros."""
    covered = np.zeros(covered_shape(tensor.shape, box), tensor.dtype)
    covered[tuple(map(slice, tensor.shape))] = tensor
    offsets = np.arange(math.prod(box)).reshape(box) * tensor.itemsize
    corners = np.ndindex(*box_counts(tensor.shape, box))
    windows = ([slice(i * side, (i + 1) * side) for i, side in zip(at, box, strict=True)] for at in corners)
    return np.stack([to_image(covered[tuple(window)], offsets, swizzle) for window in windows])
