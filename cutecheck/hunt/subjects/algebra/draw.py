"""Random inputs for each operation of the layout algebra.

Random layouts seldom compose, so most operands are cut from one row of factors: the digits of an index.
The oracle has the last word on what is legal.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from cutecheck.cases.algebra.operations import AlgebraCase, algebra_case
from cutecheck.hunt.choices import Choices
from cutecheck.oracle.algebra import DEFINITIONS, IllegalError, Layout, Mode, run_time

FACTORS = (2, 2, 2, 3, 3, 4, 4, 5, 6, 7, 8, 16)
TAKE_A_TENSOR = ("composition", "coalesce", "slice_", *(name for name in DEFINITIONS if "divide" in name))
TAKE_A_SWIZZLE = (*TAKE_A_TENSOR, "slice_and_offset", "crd2idx", "blocked_product")
OPERATIONS = (*DEFINITIONS, *(f"swizzled {name}" for name in TAKE_A_SWIZZLE))


def draw_static(choices: Choices, operation: str) -> AlgebraCase:
    return algebra_case(operation.split()[-1], *_arguments(choices, operation))


def draw_run_time(choices: Choices, operation: str) -> AlgebraCase:
    name, arguments = operation.split()[-1], _arguments(choices, operation)
    share = choices.pick((0.15, 0.3, 0.7))
    hidden = (
        [0] if name in ("coalesce", "dice") else range(len(arguments))
    )  # a profile and a dicer are static
    # The DSL refuses most run-time numbers in a product's block, or in a swizzled layout that is sliced.
    if (name.endswith("product") or operation.startswith("swizzled slice")) and not choices.chance(0.2):
        hidden = [0 if name == "slice_and_offset" else 1]
    for place in hidden:
        arguments[place] = _hide(choices, arguments[place], share)
    case = algebra_case(name, *arguments)
    if not case.kernel.run_time:
        raise IllegalError("no number is left to run time")
    return case


def nested(choices: Choices, modes: list[Mode], depth: int = 0) -> Layout:
    if len(modes) == 1 and (depth > 1 or not choices.chance(0.1)):
        return Layout(*modes[0])
    groups = [[mode] for mode in modes] if depth > 1 else choices.runs(modes, 0.65)
    return joined([nested(choices, group, depth + 1) for group in groups])


def joined(modes: list[Layout]) -> Layout:
    return Layout(tuple(mode.shape for mode in modes), tuple(mode.stride for mode in modes))


def packed(choices: Choices, extents: list[int], gaps: float = 0) -> list[Mode]:
    """Strides that never reach an offset twice, in any order."""
    strides, span = [0] * len(extents), 1
    for place in choices.shuffled(range(len(extents))):
        strides[place] = span * (choices.pick((2, 3, 4)) if gaps and choices.chance(gaps) else 1)
        span = strides[place] * extents[place]
    return list(zip(extents, strides, strict=True))


def _arguments(choices: Choices, operation: str) -> list[Any]:
    name = operation.split()[-1]
    swizzled = name != operation
    factors = (2, 2, 4, 8) if swizzled and not choices.chance(0.3) else FACTORS
    draw = next(draw for ending, draw in DRAWS.items() if name.endswith(ending))
    first, *others = draw(
        choices, name, lambda most: choices.several(lambda: choices.pick(factors), 0.7, most)
    )
    if swizzled:
        bits = 1 + choices.below(3)
        shift = (bits + choices.below(3)) * (-1 if choices.chance(0.1) else 1)
        offset = choices.below(64) if choices.chance(0.15) else 0
        first = replace(first, swizzle=(bits, choices.below(5), shift), offset=offset)
    if name in TAKE_A_TENSOR and choices.chance(0.25):
        first = replace(first, start=choices.below(20))
    return [*others, first] if name in ("slice_and_offset", "crd2idx") else [first, *others]


Digits = Callable[[int], list[int]]


def _padded(choices: Choices, modes: list[Mode], broadcasts: bool = True) -> list[Mode]:
    """With some modes of extent 1 or of stride 0."""
    for _ in range(2):
        if choices.chance(0.15):
            broadcast = broadcasts and choices.chance(0.5)
            extra = (choices.pick((2, 3, 4)), 0) if broadcast else (1, choices.pick((0, 1, 2, 3, 4, 8)))
            modes.insert(choices.below(len(modes) + 1), extra)
    return modes


def _any_modes(choices: Choices, digits: list[int]) -> list[Mode]:
    extents = [math.prod(run) for run in choices.runs(digits, 0.7)]
    if not choices.chance(0.5):
        return packed(choices, extents, gaps=0.2)
    modes: list[Mode] = []
    for extent in extents:
        follows = math.prod(modes[-1]) if modes else 1
        modes.append((extent, choices.pick((0, choices.below(40))) if choices.chance(0.6) else follows))
    return modes


def any_layout(choices: Choices, digits: list[int]) -> Layout:
    modes = _any_modes(choices, digits)
    if choices.chance(0.25):
        modes.insert(choices.below(len(modes) + 1), (1, choices.below(9)))
    return nested(choices, modes)


def _selection(choices: Choices, digits: list[int], broadcasts: bool) -> Layout | int:
    """A layout that picks some of the digits of an index, or a leading extent."""
    if choices.chance(0.15):
        return math.prod(digits[: choices.below(len(digits))]) * (1 + choices.below(4))
    modes, stride = [], 1
    for run in choices.runs(digits, 0.6):
        if not choices.chance(0.3):
            whole = math.prod(run)
            modes.append((1 + choices.below(min(whole, 9)) if choices.chance(0.15) else whole, stride))
        stride *= math.prod(run)
    return nested(choices, _padded(choices, choices.shuffled(modes) or [(1, 1)], broadcasts))


def _layout_and_tiler(choices: Choices, name: str, digits: Digits) -> list[Any]:
    broadcasts = name == "composition"
    if not choices.chance(0.4):
        row = digits(5)
        return [any_layout(choices, row), _selection(choices, row, broadcasts)]
    rows = choices.several(lambda: digits(2), 0.7, 3)
    tiler: list[Any] = [_selection(choices, row, broadcasts) for row in rows]
    if name in ("composition", "logical_divide") and choices.chance(0.2):
        tiler[choices.below(len(tiler))] = None
    kept = 1 + choices.below(len(tiler)) if choices.chance(0.3) else len(tiler)
    return [joined([any_layout(choices, row) for row in rows]), tuple(tiler[:kept])]


def _tile(choices: Choices, name: str, digits: Digits) -> list[Any]:
    rows = choices.several(lambda: digits(3), 0.7, 3)
    tensor = replace(joined([any_layout(choices, row) for row in rows]), start=choices.below(20))
    tiler = tuple(_selection(choices, row, broadcasts=False) for row in rows)
    return [tensor, tiler, tuple(choices.pick((0, 1, 2, 5, None)) for _ in rows)]


def _tileable(choices: Choices, digits: list[int]) -> Layout:
    return nested(choices, _padded(choices, packed(choices, digits, gaps=0.25)))


def _complement(choices: Choices, name: str, digits: Digits) -> list[Any]:
    layout = _tileable(choices, digits(4))
    span = max(1, *map(math.prod, layout.flat))
    return [layout, span * (1 + choices.below(4)) if choices.chance(0.5) else 1 + choices.below(200)]


def _coalesce(choices: Choices, name: str, digits: Digits) -> list[Any]:
    layout = any_layout(choices, digits(6))
    by_mode = isinstance(layout.shape, tuple) and choices.chance(0.3)
    return [layout, (1,) * len(layout.shape)] if by_mode else [layout]


def _product(choices: Choices, name: str, digits: Digits) -> list[Any]:
    def tiler(most: int) -> Layout:
        return _tileable(choices, digits(most)) if choices.chance(0.6) else any_layout(choices, digits(most))

    if name == "logical_product" and choices.chance(0.3):
        blocks = choices.several(lambda: _tileable(choices, digits(2)), 0.7, 3)
        return [joined(blocks), tuple(tiler(1) if choices.chance(0.6) else digits(1)[0] for _ in blocks)]
    return [_tileable(choices, digits(3)), tiler(3)]


def _inverse(choices: Choices, name: str, digits: Digits) -> list[Any]:
    if not choices.chance(0.25):
        return [_tileable(choices, digits(5))]
    # Padded rows: injective, but with no complement.
    modes = packed(choices, [extent + 1 for extent in digits(3)])
    return [nested(choices, [(extent - choices.below(2), stride) for extent, stride in modes])]


def _slice(choices: Choices, name: str, digits: Digits) -> list[Any]:
    def coordinate(mode: Layout, split: float) -> Any:
        if isinstance(mode.shape, tuple) and choices.chance(split):
            return tuple(coordinate(part, 0.6) for part in mode.modes)
        if name != "crd2idx" and not choices.chance(0.5):
            return None
        index = choices.below(min(mode.size, 256))
        return mode.size - 1 - index if mode.size > 256 and choices.chance(0.5) else index

    layout = any_layout(choices, digits(5))
    where = coordinate(layout, 0.9)
    if name.startswith("slice") and "None" not in repr(where):
        raise IllegalError("a slice keeps a mode")
    return [layout, where]


def _hide(choices: Choices, value: Any, share: float, may_be_wide: bool = False) -> Any:
    """Leave some of the numbers to run time."""
    if isinstance(value, tuple):
        return tuple(_hide(choices, part, share, may_be_wide) for part in value)
    if isinstance(value, Layout):
        shape, stride = (
            _hide(choices, value.shape, share),
            _hide(choices, value.stride, share, may_be_wide=True),
        )
        offset = _hide(choices, value.offset, share) if value.offset else 0
        return replace(
            value, shape=shape, stride=stride, offset=offset, start=_hide(choices, value.start, share)
        )
    if value is None or not choices.chance(share):
        return value
    divisors = [divisor for divisor in range(2, 17) if value % divisor == 0]
    divisor = choices.pick(divisors) if divisors and choices.chance(0.25) else 1
    return run_time(value, 64 if may_be_wide and choices.chance(0.25) else 32, divisor)


DRAWS: dict[Any, Callable[[Choices, str, Digits], list[Any]]] = {
    ("composition", "divide"): _layout_and_tiler,
    "local_tile": _tile,
    "complement": _complement,
    "coalesce": _coalesce,
    "product": _product,
    "inverse": _inverse,
    ("slice_", "slice_and_offset", "dice", "crd2idx"): _slice,
}
