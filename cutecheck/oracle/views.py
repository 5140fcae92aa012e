"""Views of a tensor, by numpy's indexing. A view is the array of its offsets, with an axis for each mode.

Each function of `VIEWS` does what the DSL's of that name must, or raises IllegalError if that is unsure.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from cutecheck.oracle.algebra import IllegalError, Layout, RunTime, leaves, table


@dataclass(frozen=True)
class Axis:
    is_plain: bool = True  # one extent and one stride
    is_static: bool = True  # of its extent


@dataclass(frozen=True, eq=False)
class View:
    offsets: np.ndarray
    axes: tuple[Axis, ...]

    @property
    def shape(self) -> tuple[int, ...]:
        return self.offsets.shape

    @property
    def in_order(self) -> np.ndarray:
        """By one index, which runs fastest along the first mode."""
        return self.offsets.ravel(order="F")


def view_of(layout: Layout) -> View:
    """
    >>> view_of(Layout((2, 3), (3, 1))).offsets.tolist()
    [[0, 1, 2], [3, 4, 5]]
    """
    modes = layout.modes
    axes = (Axis(not isinstance(x.shape, tuple), _is_static(x.shape)) for x in modes)
    return View(table(layout).reshape([mode.size for mode in modes], order="F"), tuple(axes))


def sliced(view: View, coordinate: Sequence[int | None]) -> View:
    _require(None in coordinate and _holds(view, coordinate))
    kept = tuple(axis for axis, at in zip(view.axes, coordinate, strict=True) if at is None)
    return View(view.offsets[tuple(slice(None) if at is None else int(at) for at in coordinate)], kept)


def domain_offset(view: View, coordinate: Sequence[int]) -> View:
    _require(_holds(view, coordinate))
    return replace(view, offsets=view.offsets + view.offsets[tuple(coordinate)] - view.offsets.flat[0])


def flat_divide(view: View, tile: Sequence[int]) -> View:
    """The modes of one tile, then those that pick the tile.

    >>> flat_divide(view_of(Layout((6,), (1,))), (2,)).offsets.tolist()
    [[0, 2, 4], [1, 3, 5]]
    """
    _require(len(tile) == len(view.axes) and all(axis.is_plain for axis in view.axes))
    _require(all(extent % side == 0 for extent, side in zip(view.shape, tile, strict=True)))
    split = [x for extent, side in zip(view.shape, tile, strict=True) for x in (side, extent // side)]
    order = [*range(0, len(split), 2), *range(1, len(split), 2)]
    inner = [Axis(is_static=_is_static(side)) for side in tile]
    outer = [Axis(is_static=a.is_static and b.is_static) for a, b in zip(inner, view.axes, strict=True)]
    return View(view.offsets.reshape(split, order="F").transpose(order), (*inner, *outer))


def group_modes(view: View, begin: int, end: int) -> View:
    _require(0 <= begin < end <= len(view.axes))
    grouped = Axis(False, all(axis.is_static for axis in view.axes[begin:end]))
    offsets = view.offsets.reshape((*view.shape[:begin], -1, *view.shape[end:]), order="F")
    return View(offsets, (*view.axes[:begin], grouped, *view.axes[end:]))


def select(view: View, modes: Sequence[int]) -> View:
    _require(sorted(modes) == list(range(len(view.axes))))
    return View(view.offsets.transpose(modes), tuple(view.axes[mode] for mode in modes))


def tiled_divide(view: View, tile: Sequence[int]) -> View:
    return group_modes(flat_divide(view, tile), 0, len(tile))


def zipped_divide(view: View, tile: Sequence[int]) -> View:
    return group_modes(tiled_divide(view, tile), 1, 1 + len(tile))


def logical_divide(view: View, tile: Sequence[int]) -> View:
    """Each mode is the same function, now as (within a tile, the tile)."""
    outer = flat_divide(view, tile).axes[len(tile) :]
    return replace(view, axes=tuple(Axis(False, axis.is_static) for axis in outer))


def local_tile(view: View, tile: Sequence[int], coordinate: Sequence[int | None]) -> View:
    return sliced(flat_divide(view, tile), [*[None] * len(tile), *coordinate])


def local_partition(view: View, threads: Layout, thread: int) -> View:
    """A thread has the same place in every tile of the threads' shape."""
    (place,) = np.argwhere(view_of(threads).offsets == thread).tolist()
    return sliced(flat_divide(view, threads.shape), [*place, *[None] * len(place)])


def composition(view: View, picks: Sequence[Layout]) -> View:
    """Along each mode, so many elements at such a distance."""
    _require(len(picks) == len(view.axes) and all(axis.is_plain for axis in view.axes))
    _require(_holds(view, [(pick.shape - 1) * pick.stride for pick in picks]))
    axes = tuple(Axis(is_static=_is_static(pick.shape)) for pick in picks)
    return View(view.offsets[np.ix_(*map(table, picks))], axes)


def with_a_one(view: View, last: bool) -> View:
    axes = (*view.axes, Axis()) if last else (Axis(), *view.axes)
    return View(np.expand_dims(view.offsets, -1 if last else 0), axes)


def filter_zeros(view: View) -> View:
    """A mode of stride 0 keeps one element."""
    _require(all(axis.is_plain for axis in view.axes))
    moves = [np.diff(view.offsets, axis=mode).any() for mode in range(len(view.axes))]
    return replace(view, offsets=view.offsets[tuple(slice(None if x else 1) for x in moves)])


def recast_tensor(view: View, old_bits: int, new_bits: int) -> View:
    """The same bits in other elements, along the one mode that is contiguous. Offsets count the new ones.

    >>> recast_tensor(view_of(Layout((2, 2), (4, 1))), 16, 8).offsets.tolist()
    [[0, 1, 2, 3], [8, 9, 10, 11]]
    """
    if old_bits == new_bits:
        return view
    steps = [np.diff(view.offsets, axis=mode) for mode in range(len(view.axes))]
    contiguous = [mode for mode, step in enumerate(steps) if step.size and (step == 1).all()]
    _require(len(contiguous) == 1 and all(axis.is_plain for axis in view.axes))
    (mode,) = contiguous
    starts, length = view.offsets.take([0], mode) * old_bits, view.shape[mode] * old_bits
    _require(length % new_bits == 0 and not (starts % new_bits).any())
    along = np.arange(length // new_bits).reshape([-1 if x == mode else 1 for x in range(len(view.axes))])
    return replace(view, offsets=starts // new_bits + along)


def _holds(view: View, coordinate: Sequence[int | None]) -> bool:
    pairs = zip(coordinate, view.shape, strict=False)
    return len(coordinate) == len(view.shape) and all(at is None or at < extent for at, extent in pairs)


def _is_static(numbers: Any) -> bool:
    return not any(isinstance(number, RunTime) for number in leaves(numbers))


def _require(holds: object) -> None:
    if not holds:
        raise IllegalError("the step does not fit the view")


VIEWS: dict[str, Callable[..., View]] = {
    "index": sliced,
    "slice_": sliced,
    "domain_offset": domain_offset,
    "local_tile": local_tile,
    "local_partition": local_partition,
    "flat_divide": flat_divide,
    "tiled_divide": tiled_divide,
    "zipped_divide": zipped_divide,
    "logical_divide": logical_divide,
    "composition": composition,
    "group_modes": group_modes,
    "select": select,
    "append_ones": partial(with_a_one, last=True),
    "prepend_ones": partial(with_a_one, last=False),
    "filter_zeros": filter_zeros,
    "recast_tensor": recast_tensor,
}
