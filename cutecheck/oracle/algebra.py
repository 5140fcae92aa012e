"""CuTe's layout algebra by its definitions, point by point, and the inputs for which they hold.

Each function of `DEFINITIONS` takes the arguments of the DSL's function of that name. It says what the
result must do, not how it is spelled, and raises IllegalError where the algebra promises nothing.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise, zip_longest
from typing import Any

import numpy as np

MOST_POINTS = 4096
Mode = tuple[int, int]  # an extent and its stride


class IllegalError(ValueError):
    """The input breaks a precondition, or is too large to check at every point."""


class RunTime(int):
    """A number that the compiler can't see. It is told the width, and that `divisor` divides it."""

    width = 32
    divisor = 1

    def __repr__(self) -> str:
        return f"?{int(self)}" + "L" * (self.width == 64) + f"/{self.divisor}" * (self.divisor > 1)


def run_time(value: int, width: int = 32, divisor: int = 1) -> RunTime:
    number = RunTime(value)
    number.width, number.divisor = width, divisor
    return number


@dataclass(frozen=True, repr=False)
class Layout:
    """The function start + swizzle(offset + coordinate . stride). Only a tensor has a start."""

    shape: Any
    stride: Any
    swizzle: tuple[int, int, int] | None = None  # bits, base and shift
    offset: int = 0
    start: int | None = None

    def __repr__(self) -> str:
        text = f"{self.shape!r}:{self.stride!r}".replace(" ", "").replace(",)", ")")
        text = "S<{},{},{}>o{!r}o{}".format(*self.swizzle, self.offset, text) if self.swizzle else text
        return text if self.start is None else f"tensor<{self.start!r}o{text}>"

    @property
    def size(self) -> int:
        return math.prod(leaves(self.shape))

    @property
    def flat(self) -> list[Mode]:
        return list(zip(leaves(self.shape), leaves(self.stride), strict=True))

    @property
    def modes(self) -> list["Layout"]:
        nested = isinstance(self.shape, tuple)
        return list(map(Layout, self.shape, self.stride)) if nested else [Layout(self.shape, self.stride)]


@dataclass(frozen=True)
class Definition:
    """What a result must do.

    `sizes` nests the sizes of its modes; it may split a mode further, and `...` stands for any more modes.
    `values` holds its value at each index, or NaN where any will do.
    """

    sizes: Any
    values: np.ndarray
    through: Layout | None = None  # the values are those of this layout after the result
    most_modes: int | None = None
    relative: bool = False  # right up to a constant, which the caller is to add


def leaves(nested: Any) -> list[Any]:
    return [leaf for part in nested for leaf in leaves(part)] if isinstance(nested, tuple) else [nested]


def at(layout: Layout, indices: Any) -> np.ndarray:
    """Before any swizzle. The first mode runs fastest, and the last has no end.

    >>> at(Layout((2, 3), (3, 1)), range(8)).tolist()
    [0, 3, 1, 4, 2, 5, 3, 6]
    """
    rest = np.asarray(indices, np.int64)
    *inner, (_, last) = layout.flat
    total = np.zeros_like(rest)
    for extent, stride in inner:
        rest, digit = np.divmod(rest, int(extent))
        total += digit * int(stride)
    return total + rest * int(last)


def swizzle(values: np.ndarray, bits: int, base: int, shift: int) -> np.ndarray:
    """The field at `base + shift` flips the field at `base`. A negative shift trades their places.

    >>> swizzle(np.array([0, 4, 5, 12]), 1, 0, 2).tolist()
    [0, 5, 4, 13]
    """
    _require(abs(shift) >= bits, "a swizzle's two fields must not overlap")
    source, target = (base + shift, base) if shift > 0 else (base, base - shift)
    return values ^ (values // 2**source % 2**bits) * 2**target


def table(layout: Layout) -> np.ndarray:
    _require(layout.size <= MOST_POINTS, "too many points")
    return at(layout, np.arange(layout.size))


def merged(modes: Iterable[Mode]) -> list[Mode]:
    """The fewest modes that give the same function, as far as the static numbers show."""
    kept: list[Mode] = []
    for extent, stride in modes:
        if extent == 1 and _static(extent):
            continue
        if kept and _static(*kept[-1], extent, stride) and math.prod(kept[-1]) == stride:
            kept[-1] = (kept[-1][0] * extent, kept[-1][1])
        else:
            kept.append((extent, stride))
    return kept or [(1, 0)]


def require_divisible(extents: Sequence[int], modes: Iterable[Mode]) -> None:
    """Each mode's stride, then its extent, must divide through the extents, of which the last has no end."""
    for count, step in modes:
        if step == 0 or (count == 1 and _static(count)):
            continue
        for extent in extents[:-1]:
            _require(step % extent == 0 or extent % step == 0, "a stride does not divide the shape")
            taken = min(max(1, extent // step), count)
            _require(count % taken == 0, "an extent does not divide the shape")
            count, step = count // taken, max(1, step // extent)


def _require(holds: Any, why: str) -> None:
    if not holds:
        raise IllegalError(why)


def _static(*numbers: int) -> bool:
    return not any(isinstance(number, RunTime) for number in numbers)


def _as_layout(tiler: Layout | int) -> Layout:
    return tiler if isinstance(tiler, Layout) else Layout(tiler, 1)


def _whole(layout: Layout) -> Definition:
    return Definition(layout.shape, table(layout))


def _sums(tables: Iterable[np.ndarray]) -> np.ndarray:
    total = np.zeros(1)
    for values in tables:
        _require(len(total) * len(values) <= MOST_POINTS, "too many points")
        total = np.add.outer(values, total).ravel()
    return total


def _joined(parts: Sequence[Definition]) -> Definition:
    return Definition(tuple(part.sizes for part in parts), _sums(part.values for part in parts))


def _placed(layout: Layout, plain: Definition) -> Definition:
    """A swizzle, or a tensor's start, applies after whatever was done to the layout inside."""
    values = plain.values
    if layout.swizzle:
        moved = swizzle(np.nan_to_num(values).astype(np.int64) + int(layout.offset), *layout.swizzle)
        values = np.where(np.isnan(values), np.nan, moved)
    return replace(plain, values=values + int(layout.start or 0))


def _after(a: Layout, b: Layout) -> np.ndarray:
    """A(B(i)). Past A's size, a result is only there to be masked."""
    indices = table(b)
    modes = merged(a.flat)
    overhangs = int(indices.max()) >= a.size
    require_divisible([extent for extent, _ in modes] + [1] * (overhangs and a.flat[-1][0] == 1), b.flat)
    values = at(a, indices)
    apart = _sums(at(a, np.arange(extent) * int(stride)) for extent, stride in b.flat)
    _require(np.array_equal(values, apart), "the modes of the right operand carry into each other")
    return np.where(indices < a.size, values, np.nan)


def _by_mode(a: Layout, tiler: tuple[Any, ...]) -> list[tuple[Layout, Any]]:
    _require(isinstance(a.shape, tuple) and len(tiler) <= len(a.shape), "the tiler has too many modes")
    return list(zip_longest(a.modes, tiler))


def _composed(a: Layout, b: Any) -> Definition:
    if b is None:
        return _whole(a)
    if isinstance(b, tuple):
        return _joined([_composed(*pair) for pair in _by_mode(a, b)[: len(b)]])
    values = _after(a, _as_layout(b))
    _require(not np.isnan(values).any(), "the right operand leaves the left one's domain")
    return Definition(_as_layout(b).shape, values)


def composition(a: Layout, b: Any) -> Definition:
    """
    >>> composition(Layout((6, 2), (8, 2)), Layout((4, 3), (3, 1))).values[:5].tolist()
    [0.0, 24.0, 2.0, 26.0, 8.0]
    """
    return _placed(a, _composed(a, b))


def _by_stride(layout: Layout) -> list[Mode]:
    """The modes that move."""
    moving = [
        (extent, stride) for extent, stride in layout.flat if stride and (extent > 1 or not _static(extent))
    ]
    ordered = sorted(moving, key=lambda mode: mode[1])
    _require(all(low[1] < high[1] for low, high in pairwise(ordered)), "two modes have one stride")
    return ordered


def _gaps(layout: Layout, cotarget: int) -> Layout:
    """The complement as a layout, to judge whether what is built on it is legal."""
    gaps, span = [], 1
    for extent, stride in _by_stride(layout):
        _require(stride % span == 0, "the layout has no complement")
        gaps.append((stride // span, span))
        span = extent * stride
    shape, strides = zip(*gaps, (-(-cotarget // span), span), strict=True)
    return Layout(shape, strides)


def complement(layout: Layout, cotarget: int) -> Definition:
    """Where copies of the layout start, if each goes in the first free place until the cotarget is covered.

    >>> complement(Layout(4, 2), 24).values.tolist()
    [0, 1, 8, 9, 16, 17]
    """
    image, starts = np.unique(table(layout)), []
    taken = np.zeros(len(table(_gaps(layout, cotarget))) * len(image), bool)
    for place in range(len(taken)):
        if not taken[place]:
            starts.append(place)
            taken[place + image] = True
    return Definition(len(starts), np.array(starts))


def coalesce(layout: Layout, target_profile: Any = None) -> Definition:
    parts = [mode for mode, _ in _by_mode(layout, target_profile)] if target_profile else [layout]
    sizes = tuple(part.size for part in parts) if target_profile else layout.size
    # Only static modes are sure to merge: the compiler can't know a run-time extent to be 1.
    most = sum(len(merged(part.flat)) for part in parts)
    return _placed(layout, Definition(sizes, table(layout), most_modes=most))


def _divided(a: Layout, tiler: Layout | int) -> tuple[Definition, Definition]:
    """One tile, and where each starts: A after (tiler, its complement)."""
    tile = _as_layout(tiler)
    _require(all(stride or extent == 1 for extent, stride in tile.flat), "the tiler repeats an index")
    rest = _gaps(tile, a.size)
    values = _after(a, Layout((tile.shape, rest.shape), (tile.stride, rest.stride)))
    return Definition(tile.shape, values[: tile.size]), Definition(rest.size, values[:: tile.size])


def _arranged(style: str, first: Definition, second: Definition) -> Definition:
    def spread(sizes: Any) -> tuple[Any, ...]:
        return sizes if isinstance(sizes, tuple) else (...,)

    if style == "flat":
        sizes = (*first.sizes, *spread(second.sizes)) if isinstance(first.sizes, tuple) else (...,)
    else:
        sizes = (first.sizes, *spread(second.sizes)) if style == "tiled" else (first.sizes, second.sizes)
    return Definition(sizes, _sums([first.values, second.values]))


def _divide(style: str, a: Layout, tiler: Any) -> Definition:
    if not isinstance(tiler, tuple):
        return _placed(a, _masked(a, tiler, _arranged(style, *_divided(a, tiler))))
    pairs = _by_mode(a, tiler)
    if style == "logical":
        parts = [_whole(mode) if by is None else _divide(style, mode, by) for mode, by in pairs]
        return _placed(a, _joined(parts))
    _require(None not in tiler, "only logical_divide can leave out a mode")
    tiles, rests = zip(*(_divided(*pair) for pair in pairs[: len(tiler)]), strict=True)
    untouched = [_whole(mode) for mode, _ in pairs[len(tiler) :]]
    divided = _arranged(style, _joined(tiles), _joined([*rests, *untouched]))
    return _placed(a, _masked(a, tiler, divided))


def _masked(a: Layout, tiler: Any, divided: Definition) -> Definition:
    """Frees the points of the last tiles that hang over the end of A, or of one of its modes."""
    pairs = _by_mode(a, tiler) if isinstance(tiler, tuple) else [(a, tiler)]
    tiles = [_as_layout(by or 1) for _, by in pairs]
    rests = [_gaps(tile, mode.size) for tile, (mode, _) in zip(tiles, pairs, strict=True)]
    indices = np.unravel_index(np.arange(len(divided.values)), [x.size for x in tiles + rests], order="F")
    outside = np.zeros(len(divided.values), bool)
    for axis, (mode, _) in enumerate(pairs):
        outside |= at(tiles[axis], indices[axis]) + at(rests[axis], indices[len(pairs) + axis]) >= mode.size
    return replace(divided, values=np.where(outside, np.nan, divided.values))


def _repeats(block: Layout, tiler: Layout) -> Layout:
    """The tiler picks among the copies of the block in this layout."""
    gaps = _gaps(block, block.size * (int(table(tiler).max()) + 1))
    _after(gaps, tiler)
    return gaps


def _product(style: str, block: Layout, tiler: Any) -> Definition:
    if isinstance(tiler, tuple):
        return _joined(
            [_whole(mode) if by is None else _product(style, mode, by) for mode, by in _by_mode(block, tiler)]
        )
    tiler = _as_layout(tiler)
    return _arranged(style, _whole(block), Definition(tiler.shape, at(_repeats(block, tiler), table(tiler))))


def _interleaved(raked: bool, block: Layout, tiler: Layout) -> Definition:
    repeats, parts = _repeats(block, tiler), []
    for own, by in zip_longest(block.modes, tiler.modes, fillvalue=Layout(1, 0)):
        pair = [table(own), at(repeats, table(by))]
        parts.append(Definition(own.size * by.size, _sums(pair[::-1] if raked else pair)))
    return _placed(block, _joined(parts) if len(parts) > 1 else parts[0])


def _image(layout: Layout) -> np.ndarray:
    image = np.unique(table(layout))
    _require(
        len(image) == math.prod(extent for extent, _ in _by_stride(layout)), "the layout is not injective"
    )
    return image


def right_inverse(layout: Layout) -> Definition:
    """L(R(i)) = i, for as long as L reaches every i. A run-time stride may end R sooner."""
    image = _image(layout)
    reached = int(np.sum(image == np.arange(len(image))))
    size = reached if _static(*leaves(layout.stride)) else None
    return Definition(size, np.arange(reached), through=layout)


def left_inverse(layout: Layout) -> Definition:
    """L(R(L(i))) = L(i), which is R(L(i)) = i unless a stride is 0."""
    image = _image(layout)
    _require(image[-1] < MOST_POINTS, "too many points")
    _require(
        all(high[1] % low[1] == 0 for low, high in pairwise(_by_stride(layout))), "the strides do not divide"
    )
    values = np.full(image[-1] + 1, np.nan)
    values[image] = image
    return Definition(..., values, through=layout)


def _split(layout: Layout, coordinate: Any) -> list[tuple[Layout, int | None]]:
    """Each part of the coordinate, with the mode that it indexes."""
    if not isinstance(coordinate, tuple):
        _require(coordinate is None or 0 <= coordinate < layout.size, "the coordinate is outside the shape")
        return [(layout, coordinate)]
    _require(isinstance(layout.shape, tuple) and len(coordinate) == len(layout.shape), "the ranks differ")
    return [pair for mode, part in zip(layout.modes, coordinate, strict=True) for pair in _split(mode, part)]


def _kept(modes: list[Layout], coordinate: Any) -> Definition:
    return (
        _joined(list(map(_whole, modes))) if isinstance(coordinate, tuple) or not modes else _whole(modes[0])
    )


def slice_and_offset(coordinate: Any, layout: Layout) -> Definition:
    """The offset, plus the slice at i, is the layout at the coordinate with i in place of the Nones."""
    parts = _split(layout, coordinate)
    free = _kept([mode for mode, index in parts if index is None], coordinate)
    fixed = sum(int(at(mode, index)) for mode, index in parts if index is not None)
    return _placed(layout, replace(free, values=free.values + fixed))


def slice_(layout: Layout, coordinate: Any) -> Definition:
    """A tensor keeps the offset, and a layout drops it."""
    whole = slice_and_offset(coordinate, layout)
    if layout.start is not None:
        return whole
    return (
        replace(whole, relative=True)
        if layout.swizzle
        else replace(whole, values=whole.values - whole.values[0])
    )


def dice(layout: Layout, coordinate: Any) -> Definition:
    return _kept([mode for mode, index in _split(layout, coordinate) if index is not None], coordinate)


def local_tile(tensor: Layout, tiler: tuple[Any, ...], coordinate: tuple[Any, ...]) -> Definition:
    """The tile at the coordinate. A None keeps all the tiles along its mode."""
    _require(len(tiler) == len(coordinate) == len(tensor.modes), "the ranks differ")
    divided = _divide("flat", tensor, tiler)
    tile, counts = divided.sizes[: len(tiler)], divided.sizes[len(tiler) :]
    places = list(zip(coordinate, counts, strict=True))
    _require(all(index is None or index < count for index, count in places), "there is no such tile")
    chosen = (slice(None) if index is None else index for index in coordinate)
    values = divided.values.reshape((-1, *counts), order="F")[:, *chosen].ravel(order="F")
    return Definition((*tile, *(count for index, count in places if index is None)), values)


DEFINITIONS: dict[str, Callable[..., Definition]] = {
    "composition": composition,
    "complement": complement,
    "coalesce": coalesce,
    **{f"{style}_divide": partial(_divide, style) for style in ("logical", "zipped", "tiled", "flat")},
    **{f"{style}_product": partial(_product, style) for style in ("logical", "zipped", "tiled", "flat")},
    "blocked_product": partial(_interleaved, False),
    "raked_product": partial(_interleaved, True),
    "right_inverse": right_inverse,
    "left_inverse": left_inverse,
    "slice_": slice_,
    "slice_and_offset": slice_and_offset,
    "local_tile": local_tile,
    "dice": dice,
    "crd2idx": slice_and_offset,
}
