"""Which elements of a TensorSSA a broadcast, a slice or a reduction takes. The first mode is the fastest."""

import math
from typing import Any

import numpy as np


def leaves(shape: Any) -> list[Any]:
    return [leaf for mode in shape for leaf in leaves(mode)] if isinstance(shape, tuple) else [shape]


def size(shape: Any) -> int:
    """A scalar has the shape None."""
    return math.prod(leaves(shape or 1))


def common_shape(a: Any, b: Any) -> Any:
    """Unlike in numpy, missing modes are added at the end.

    >>> common_shape((2,), (1, 3))
    (2, 3)
    """
    if isinstance(a, int):
        return max(a, b)
    return tuple(map(common_shape, _padded(a, len(b)), _padded(b, len(a))))


def broadcast_positions(shape: Any, target: Any) -> np.ndarray:
    own = leaves(_padded(shape, len(target)))
    return np.broadcast_to(_positions(own), leaves(target)).ravel("F")


def sliced(shape: Any, coordinate: Any) -> tuple[np.ndarray, Any]:
    """The positions and their shape. None keeps a mode.

    >>> sliced((2, (2, 3)), (None, (1, None)))
    (array([ 2,  3,  6,  7, 10, 11]), (2, 3))
    """
    if isinstance(coordinate, slice):
        positions = np.arange(size(shape))[coordinate]
        return positions, (len(positions),)
    if coordinate is None:
        return np.arange(size(shape)), shape
    modes = _modes(shape, coordinate)
    picks = tuple(slice(None) if pick is None else pick for _, pick in modes)
    return np.ravel(_positions([size(mode) for mode, _ in modes])[picks], "F"), _kept(modes)


def reduced(shape: Any, profile: Any) -> tuple[np.ndarray, Any]:
    """The positions as [result, term], and the result's shape. None keeps a mode."""
    modes = _modes(shape, profile)
    kept_first = sorted(range(len(modes)), key=lambda axis: modes[axis][1] is not None)
    positions = _positions([size(mode) for mode, _ in modes]).transpose(kept_first)
    return positions.reshape((size(_kept(modes)), -1), order="F"), _kept(modes)


def _modes(shape: Any, profile: Any) -> list[tuple[Any, Any]]:
    """Each leaf of the profile, after the part of the shape that it stands for."""
    if not isinstance(profile, tuple):
        return [(shape, profile)]
    return [pair for mode, part in zip(shape, profile, strict=True) for pair in _modes(mode, part)]


def _kept(modes: list[tuple[Any, Any]]) -> Any:
    return tuple(mode for mode, pick in modes if pick is None) or None


def _padded(shape: tuple[Any, ...], rank: int) -> tuple[Any, ...]:
    return shape + (1,) * (rank - len(shape))


def _positions(extents: list[int]) -> np.ndarray:
    return np.arange(math.prod(extents)).reshape(extents, order="F")
