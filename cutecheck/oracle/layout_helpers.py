"""CuTe's small functions on shapes and layouts, by their definitions."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from cutecheck.oracle.algebra import Layout, leaves, table


def shaped_like(nested: Any, items: Iterator[Any]) -> Any:
    """
    >>> shaped_like((0, (0, 0)), iter("abc"))
    ('a', ('b', 'c'))
    """
    return tuple(shaped_like(part, items) for part in nested) if isinstance(nested, tuple) else next(items)


def of_modes(modes: Sequence[Layout]) -> Layout:
    return Layout(tuple(mode.shape for mode in modes), tuple(mode.stride for mode in modes))


def of_leaves(pairs: Sequence[tuple[int, int]], like: Any) -> Layout:
    return Layout(*(shaped_like(like, iter(numbers)) for numbers in zip(*pairs, strict=True)))


def mode_at(layout: Layout, path: Sequence[int]) -> Layout:
    return mode_at(layout.modes[path[0]], path[1:]) if path else layout


def product(shape: Any) -> int:
    return math.prod(leaves(shape))


def depth(shape: Any) -> int:
    return 1 + max(map(depth, shape)) if isinstance(shape, tuple) else 0


def cosize(layout: Layout) -> int:
    return int(table(layout).max()) + 1


def ordered_layout(shape: Any, order: Any) -> Layout:
    """Compact, with the lowest in `order` fastest. A mode that has one number there runs from the left.

    >>> ordered_layout((32, 16, 8), (2, 0, 1)).stride
    (128, 1, 16)
    """

    def places(shape: Any, order: Any) -> list[int]:
        if not isinstance(order, tuple):
            return [order] * len(leaves(shape))
        return [place for pair in zip(shape, order, strict=True) for place in places(*pair)]

    extents, strides, span = leaves(shape), {}, 1
    for leaf in np.argsort(places(shape, order), kind="stable").tolist():
        strides[leaf], span = span, span * extents[leaf]
    return of_leaves([(extent, strides[leaf]) for leaf, extent in enumerate(extents)], shape)


def filter_zeros(layout: Layout) -> Layout:
    return of_leaves([(extent if stride else 1, stride) for extent, stride in layout.flat], layout.shape)


def layout_like(layout: Layout) -> Layout:
    """Compact, with its strides in the same order. A stride of 0 stays."""
    compact = ordered_layout(filter_zeros(layout).shape, layout.stride)
    pairs = zip(layout.flat, leaves(compact.stride), strict=True)
    return of_leaves([(extent, stride and new) for (extent, stride), new in pairs], layout.shape)


def coordinate(index: int, shape: Any) -> Any:
    return shaped_like(shape, iter(np.unravel_index(index, leaves(shape), order="F")))


def shape_div(shape: Any, divisor: Any) -> Any:
    """A single divisor is used up from the left.

    >>> shape_div((4, 6, 5), 12)
    (1, 2, 5)
    """
    if isinstance(divisor, tuple):
        return tuple(map(shape_div, shape, divisor))
    quotients = []
    for extent in leaves(shape):
        quotients.append(-(-extent // divisor))
        divisor = -(-divisor // extent)
    return shaped_like(shape, iter(quotients))


def elem_less(a: Any, b: Any) -> bool:
    return all(x < y for x, y in zip(leaves(a), leaves(b), strict=True))


def round_up(a: Any, b: Any) -> Any:
    return tuple(map(round_up, a, b)) if isinstance(a, tuple) else a + -a % b


def leading_dim(a: Layout) -> int | None:
    return next((mode for mode, (extent, stride) in enumerate(a.flat) if stride == 1 < extent), None)


def line_mask(shape: tuple[int, ...], through: tuple[int, ...], mode: int) -> int:
    """A bit for each index on the line along one mode."""
    indices = np.arange(product(shape)).reshape(shape, order="F")
    line: Any = (*through[:mode], slice(None), *through[mode + 1 :])
    return int(np.sum(1 << indices[line]))


def tiled_offsets(atom: Layout, shape: tuple[int, ...], order: tuple[int, ...]) -> list[int]:
    """Copies of the atom fill the shape, one after another in memory, in that order of the modes."""
    sides = [mode.size for mode in atom.modes] + [1] * (len(shape) - len(atom.modes))
    grid = ordered_layout(tuple(extent // side for extent, side in zip(shape, sides, strict=True)), order)
    inside = np.tile(table(atom).reshape(sides, order="F"), grid.shape)
    starts = np.kron(table(grid).reshape(grid.shape, order="F"), np.ones(sides, int)) * cosize(atom)
    return (inside + starts).ravel(order="F").tolist()


def common_vector(a: Layout, b: Layout) -> int:
    """For how many of the offsets 0, 1, 2... both layouts have the same index."""
    first, second = ({offset: index for index, offset in enumerate(table(x).tolist())} for x in (a, b))
    return next(n for n in range(a.size + 1) if n not in first or first[n] != second.get(n))


def struct_layout(members: Sequence[tuple[int, int]]) -> tuple[list[int], int, int]:
    """C's offsets, size and alignment, from each member's size and alignment.

    >>> struct_layout([(1, 1), (8, 8), (2, 2)])
    ([0, 8, 16], 24, 8)
    """
    offsets, end, widest = [], 0, max(alignment for _, alignment in members)
    for size, alignment in members:
        offsets.append(end + -end % alignment)
        end = offsets[-1] + size
    return offsets, end + -end % widest, widest
