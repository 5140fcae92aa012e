"""The geometry of the page's drawings. The templates turn it into SVG."""

import math
import re
import statistics
from dataclasses import dataclass

from cutecheck.results.record import Measurement, Picture

PICTURE_WIDTH, PICTURE_HEIGHT = 640, 320  # at most, in pixels
LARGEST_CELL = 16
PIXELS_FOR_A_TICK = 32


@dataclass
class Drawing:
    """A picture of wrong lanes. `path` and the ticks' places are in cells."""

    rows: int
    columns: int
    cell: int  # pixels
    path: str
    row_ticks: range
    column_ticks: range


@dataclass
class Plot:
    """The benchmark, with its ratios on an axis that always holds 1."""

    by_dtype: dict[str, list[Measurement]]
    low: float
    high: float

    def percent(self, ratio: float) -> float:
        return round(100 * (ratio - self.low) / (self.high - self.low), 2)

    @property
    def ticks(self) -> list[float]:
        return [self.low + (self.high - self.low) * index / 4 for index in range(5)]

    def mean(self, dtype: str) -> float:
        ratios = [measurement.ratio for measurement in self.by_dtype[dtype]]
        return statistics.geometric_mean(ratios) if min(ratios) > 0 else 0.0


def drawing(picture: Picture) -> Drawing:
    rows, columns = max(len(picture.cells), 1), max([1, *map(len, picture.cells)])
    cell = max(3, min(LARGEST_CELL, PICTURE_WIDTH // columns, PICTURE_HEIGHT // rows))
    path = "".join(
        f"M{wrong.start()} {row}h{len(wrong[0])}v1h-{len(wrong[0])}z"
        for row, cells in enumerate(picture.cells)
        for wrong in re.finditer("X+", cells)
    )
    stride = 2 ** math.ceil(math.log2(PIXELS_FOR_A_TICK / cell))
    return Drawing(rows, columns, cell, path, range(0, rows, stride), range(0, columns, stride))


def plot(bench: list[Measurement]) -> Plot:
    by_dtype: dict[str, list[Measurement]] = {}
    for measurement in bench:
        by_dtype.setdefault(measurement.dtype, []).append(measurement)
    farthest = max(abs(measurement.ratio - 1) + measurement.noise for measurement in bench)
    reach = max(1, math.ceil(farthest * 10)) / 10
    return Plot(by_dtype, 1 - reach, 1 + reach)
