"""The persistent tile schedulers give out each tile once, in their raster order, to one wave of clusters."""

from collections.abc import Iterator
from dataclasses import astuple, dataclass
from functools import partial
from itertools import product

import numpy as np

from cutecheck.base.targets import Capability
from cutecheck.check.case import Case, Operand, Trial
from cutecheck.check.claim import Check
from cutecheck.check.kinds.questions import HostQuestions, Question, QuestionCase
from cutecheck.check.kinds.values import ValuesCheck
from cutecheck.oracle.schedules import tile_owners
from kernels.helpers.tile_walk import TileWalk, tiles_walked

Tiles = tuple[int, int, int]
PROBLEMS = [(1, 1, 1), (1, 9, 1), (8, 1, 1), (4, 4, 1), (5, 7, 1), (2, 2, 3), (7, 3, 2), (3, 11, 2)]
ON_THE_CPU = ("4.6.0", "fast division on the CPU")
ENDLESS_API = ("cutlass.utils.StaticPersistentRuntimeTileScheduler",)


def walk_id(walk: TileWalk) -> str:
    scheduler, (m, n) = "runtime" if walk.endless else "static", walk.cluster
    return f"{scheduler}-{m}x{n}-swizzle{walk.swizzle}-along{'NM'[walk.along_m]}-{walk.most_clusters}clusters"


def grid_and_visits(walk: TileWalk, shape: Tiles) -> tuple[list[int], np.ndarray]:
    running, owners, turns = tile_owners(shape, walk.cluster, walk.swizzle, walk.along_m, walk.most_clusters)
    return [*walk.cluster, running], 10_000 + 100 * turns + owners


def walk_questions(walk: TileWalk) -> Iterator[Question]:
    for shape in PROBLEMS:
        if shape[2] == 1 or not walk.endless:
            grid, visits = grid_and_visits(walk, shape)
            yield Question("x".join(map(str, shape)), (astuple(walk), shape), (grid, visits.ravel().tolist()))


@dataclass(frozen=True)
class TileWalkCase(Case):
    """On a GPU, where the parameters also have to reach the kernel."""

    kernel: TileWalk

    @property
    def id(self) -> str:
        return walk_id(self.kernel)

    @property
    def instruction(self) -> str:
        return "tile schedulers"

    @property
    def api(self) -> tuple[str, ...]:
        return ENDLESS_API * self.kernel.endless

    @property
    def shape(self) -> Tiles:
        return 13, 7, 1 if self.kernel.endless else 3

    def operands(self) -> tuple[Operand, ...]:
        return (Operand("visits", "s32", self.shape[::-1], dynamic=True, axes=("L", "N", "M")),)

    def checks(self) -> list[Check]:
        return [ValuesCheck(self, self.trials)]

    def trials(self, card: Capability) -> Iterator[Trial]:
        _, visits = grid_and_visits(self.kernel, self.shape)
        yield Trial("zeros", {"visits": np.zeros_like(visits)}, {"visits": visits})


WALKS = [
    TileWalk((1, 1), 3, along_m=False, most_clusters=1),
    *(TileWalk(*x, most_clusters=5) for x in product([(2, 1), (1, 2), (2, 4)], (1, 2), (True, False))),
    *(TileWalk((1, 1), 1, along_m, 5, endless=True) for along_m in (True, False)),
]
GPU_WALK_CASES = [TileWalkCase(walk) for walk in WALKS]
HOST_WALK_CASES = [
    QuestionCase(
        tiles_walked, x.id, x.instruction, HostQuestions, partial(walk_questions, x.kernel), x.api, ON_THE_CPU
    )
    for x in GPU_WALK_CASES
]
