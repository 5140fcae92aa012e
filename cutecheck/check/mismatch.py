"""Compare an output with its reference, and say where it is wrong."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from cutecheck.check.diagnosis import diagnose
from cutecheck.oracle.formats import bits
from cutecheck.results.record import Picture

LISTED = 6
PICTURE_ROWS, PICTURE_COLUMNS = 16, 64


class CheckError(AssertionError):
    """The DSL, or a kernel, disagrees with the reference."""

    def __init__(
        self, message: str, picture: Picture | None = None, data: str = "", answer: object = None
    ) -> None:
        super().__init__(message)
        self.answer = answer  # what the DSL gave, as plain values, where the hunt's rules want it
        self.picture = picture
        self.data = data  # the trial or the part that failed, as `cutecheck repro --data` takes it


@dataclass(frozen=True)
class Naming:
    """How to speak of a tensor's elements. A fragment's axes are `thread` and `value`."""

    name: str
    axes: tuple[str, ...] = ()
    coordinates: np.ndarray | None = None

    def axis_names(self, shape: tuple[int, ...]) -> tuple[str, ...]:
        usual = (
            ("element",)
            if len(shape) == 1
            else (*(f"axis {i}" for i in range(len(shape) - 2)), "row", "column")
        )
        names = self.axes or usual
        return ("lane", *names[1:]) if names[0] == "thread" and shape[0] <= 32 else names

    def place(self, index: tuple[int, ...], values: np.ndarray) -> str:
        words = []
        for axis, at in zip(self.axis_names(values.shape), index, strict=True):
            words.append(f"{axis} {at}")
            if axis == "thread":
                words[-1] += f" (warp {at // 32}, lane {at % 32})"
            if axis == "value" and self.coordinates is not None:
                words[-1] += f" (register {at * values.itemsize // 4})"
        element = "" if self.coordinates is None else f" = {self.name}{self.coordinates[index].tolist()}"
        return ", ".join(words) + element


def differing_bits(got: np.ndarray, expected: np.ndarray) -> np.ndarray:
    return bits(got) != bits(expected)


def beyond_bound(got: np.ndarray, expected: np.ndarray, bound: np.ndarray | float) -> np.ndarray:
    """A NaN is right only for a NaN, and an infinity for itself. An infinite bound admits anything."""
    with np.errstate(invalid="ignore"):
        x, y = _exactly(got), _exactly(expected)
        close = np.where(np.isfinite(y), np.abs(x - y) <= bound, (x == y) | (np.isnan(x) & np.isnan(y)))
    return ~(close | np.isposinf(bound))


def require_right(
    naming: Naming,
    got: np.ndarray,
    expected: np.ndarray,
    wrong: np.ndarray,
    untouched: np.ndarray | None = None,
    suspects: Iterable[tuple[str, np.ndarray]] = (),
) -> None:
    """Raise if any element is marked `wrong`. `untouched` marks those that hold what they did before."""
    if not wrong.any():
        return
    axes = naming.axis_names(got.shape)
    lines = [f"{naming.name}: {int(wrong.sum()):,} of {wrong.size:,} values are wrong"]
    if why := diagnose(got, expected, wrong, untouched, axes, naming.coordinates, suspects):
        lines[0] += f": {why}"
    for index in map(tuple, np.argwhere(wrong)[:LISTED].tolist()):
        lines.append(
            f"  {naming.place(index, got)}: got {_shown(got, index)}, right is {_shown(expected, index)}"
        )
    picture = _picture(naming.name, wrong, axes)
    raise CheckError("\n".join([*lines, "", *_drawn(picture)]), picture)


def _exactly(values: np.ndarray) -> np.ndarray:
    """A float64 would round an integer of 64 bits."""
    is_long = values.dtype.kind in "iu" and values.itemsize == 8
    return values.astype(np.longdouble if is_long else np.float64)


def _shown(values: np.ndarray, index: tuple[int, ...]) -> str:
    if values.dtype.kind in "iub":
        return str(values[index])
    return f"{float(values[index]):.9g} (0x{bits(values)[index]:0{2 * values.itemsize}x})"


def _picture(title: str, wrong: np.ndarray, axes: tuple[str, ...]) -> Picture:
    """Lanes run across the page, as the columns of anything else do."""
    if axes[0] in ("lane", "thread"):
        grid, down, across = wrong.reshape(len(wrong), -1).T, axes[1:], axes[0]
    else:
        grid, down, across = wrong.reshape(-1, wrong.shape[-1]), axes[:-1], axes[-1]
    steps = [
        -(-extent // most) for extent, most in zip(grid.shape, (PICTURE_ROWS, PICTURE_COLUMNS), strict=True)
    ]
    for axis, step in enumerate(steps):
        grid = np.logical_or.reduceat(grid, np.arange(0, grid.shape[axis], step), axis=axis)
    cells = ["".join(".X"[cell] for cell in row) for row in grid.tolist()]
    return Picture(title, " and ".join(down) or "row", across, steps[0], steps[1], cells)


def _drawn(picture: Picture) -> list[str]:
    ruler = "".join(f"{column * picture.column_step:<8}" for column in range(0, len(picture.cells[0]), 8))
    return [
        f"  X is wrong; {picture.column_axis} across, {picture.row_axis} down",
        f"  {'':>6} {ruler.rstrip()}",
        *(f"  {row * picture.row_step:>6} {cells}" for row, cells in enumerate(picture.cells)),
    ]
