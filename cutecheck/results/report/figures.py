"""The geometry of the page's drawings. The templates turn it into SVG."""

import math
import re
import statistics
from collections import defaultdict
from dataclasses import dataclass, field

from cutecheck.results.lookup import BENCH_PREFIX, is_of_the_gemm
from cutecheck.results.record import Measurement, Picture, Results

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
class Series:
    """The shapes of one type."""

    measurements: list[Measurement] = field(default_factory=list)
    wrong: dict[str, str] = field(default_factory=dict)  # the reason, by shape

    @property
    def mean(self) -> float | None:
        """None where a wrong shape is missing from it, which might have been the slowest."""
        ratios = [measurement.ratio for measurement in self.measurements]
        return None if self.wrong or min(ratios) <= 0 else statistics.geometric_mean(ratios)


@dataclass
class Plot:
    """The benchmark, with its ratios on an axis that always holds 1."""

    by_dtype: dict[str, Series]
    low: float
    high: float

    def percent(self, ratio: float) -> float:
        return round(100 * (ratio - self.low) / (self.high - self.low), 2)

    @property
    def ticks(self) -> list[float]:
        return [self.low + (self.high - self.low) * index / 4 for index in range(5)]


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


def standing(measurement: Measurement) -> str:
    """Against cuBLAS. It names a style of the page too."""
    if abs(measurement.ratio - 1) <= measurement.noise:
        return "level"
    return "faster" if measurement.ratio > 1 else "slower"


def plot(results: Results) -> Plot | None:
    by_dtype: dict[str, Series] = defaultdict(Series)
    for measurement in results.bench:
        by_dtype[measurement.dtype].measurements.append(measurement)
    for test in (test for test in results.tests if is_of_the_gemm(test.id)):
        dtype, _, shape = test.id.removeprefix(BENCH_PREFIX).partition("-")
        by_dtype[dtype].wrong[shape] = test.reason
    if not by_dtype:
        return None
    farthest = max((abs(one.ratio - 1) + one.noise for one in results.bench), default=0)
    reach = max(1, math.ceil(farthest * 10)) / 10
    return Plot(by_dtype, 1 - reach, 1 + reach)
