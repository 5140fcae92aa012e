"""Tiled MMAs: the seven tilings of the C++ walk-through, and any other."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cutecheck.base.targets import Capability
from cutecheck.cases.mma.mma_sync import mma_sync_line, warp_mma, warp_mma_api
from cutecheck.cases.watching import TENSOR_CORE_PTX
from cutecheck.check.case import Arrays, Case, Operand, Trial
from cutecheck.check.claim import Check
from cutecheck.check.kinds.layouts import LayoutCheck
from cutecheck.check.kinds.ptx import PtxCheck
from cutecheck.check.kinds.values import ValuesCheck
from cutecheck.oracle.data import integer_rounds
from cutecheck.oracle.formats import FORMATS
from cutecheck.oracle.fragments import column_major
from cutecheck.oracle.spelled import spelled_table
from cutecheck.oracle.tiling import AXES, Tiling
from kernels.mma.partition_steps import PartitionSteps
from kernels.mma.tiled_mma import TiledMma

# As C++ CuTe prints them, for four warps on a row-major 32 x 16.
CPP_STEPS = {
    "1 divide by tile": "((32,1),(16,1)):((16,0),(1,0))",
    "2 divide by atom": "((16,8),(2,2)):((16,1),(256,8))",
    "3 compose atom TV": "(((4,8),(2,2)),(2,2)):(((2,16),(1,128)),(256,8))",
    "4 divide by warps": "(((4,8),(2,2)),((2,2),(1,1))):(((2,16),(256,8)),((1,128),(0,0)))",
    "thread 0": "((2,2),1,1):((1,128),0,0)",
    "thread 0 of 64x32": "((2,2),2,2):((1,256),1024,16)",
}


@dataclass(frozen=True)
class TiledMmaCase(Case):
    kernel: TiledMma
    name: str = "tiled"

    @property
    def tiling(self) -> Tiling:
        kernel = self.kernel
        mma = warp_mma(kernel.inputs, kernel.accumulator, kernel.k)
        return Tiling(mma, kernel.warps, kernel.warp_strides, kernel.permutation or (None, None, None))

    @property
    def id(self) -> str:
        return f"{self.tiling.mma.name}-{self.name}"

    @property
    def instruction(self) -> str:
        return "tiled MMA"

    @property
    def needs(self) -> str:
        return self.tiling.mma.needs

    @property
    def api(self) -> tuple[str, ...]:
        return warp_mma_api(self.kernel.inputs)

    def coordinates(self) -> Arrays:
        return {name: self.tiling.coordinates(name, self.kernel.problem) for name in "ABC"}

    def operands(self) -> tuple[Operand, ...]:
        (m, n, k), held = self.kernel.problem, self.coordinates()
        axes = ("thread", "value", "coordinate")
        return (
            Operand("A", self.kernel.inputs, (m, k)),
            Operand("B", self.kernel.inputs, (n, k)),
            *(
                Operand(f"coordinates in {name}", "s32", where.shape, axes=axes)
                for name, where in held.items()
            ),
            Operand("D", self.kernel.accumulator, held["C"].shape[:2], axes=axes[:2], coordinates=held["C"]),
        )

    def checks(self) -> list[Check]:
        return [
            LayoutCheck(self, self.expected_layouts),
            PtxCheck(self, TENSOR_CORE_PTX, self.expected_ptx),
            ValuesCheck(self, self.trials),
        ]

    def expected_layouts(self) -> Arrays:
        tiling, tables = self.tiling, self.coordinates()
        lane, *place = np.indices((32, *tiling.warps))
        tables["warps"] = lane + 32 * np.tensordot(tiling.warp_strides, place, 1)
        for name in "ABC":
            tables[f"tiled {name}"] = column_major(
                tiling.coordinates(name, tiling.tile), tiling.tile[AXES[name][0]]
            )
            values, repeats = tables[name].shape[1], tiling.repeats(name, self.kernel.problem)
            compact = np.arange(values).reshape((-1, *repeats), order="F")
            tables |= {f"partition shape {name}": compact, f"fragment shape {name}": compact}
        return tables

    def expected_ptx(self, target: str) -> list[str]:
        per_step = math.prod(self.tiling.atom) * math.prod(self.kernel.warps)
        return [mma_sync_line(self.tiling.mma)] * (math.prod(self.kernel.problem) // per_step)

    def trials(self, card: Capability) -> Iterator[Trial]:
        (m, n, k), result = self.kernel.problem, FORMATS[self.kernel.accumulator]
        held = {
            f"coordinates in {name}": where.astype(np.int32) for name, where in self.coordinates().items()
        }
        rounds = integer_rounds(self.rng(), [self.kernel.inputs] * 2, [(m, k), (n, k)], k, limit=2**11)
        for number, (a, b) in enumerate(rounds, start=1):
            d = result.encode(self.tiling.partial_products(a, b))
            yield Trial(f"integers-{number}", {"A": a, "B": b}, {**held, "D": d})


@dataclass(frozen=True)
class PartitionStepsCase(Case):
    kernel: PartitionSteps

    @property
    def id(self) -> str:
        return "mma.m16n8k16.f16.f16.f16-steps"

    @property
    def instruction(self) -> str:
        return "tiled MMA"

    def checks(self) -> list[Check]:
        return [LayoutCheck(self, self.expected_layouts, self.cpp_spellings)]

    def expected_layouts(self) -> Arrays:
        return {name: spelled_table(spelling) for name, spelling in CPP_STEPS.items()}

    def cpp_spellings(self) -> dict[str, str]:
        return CPP_STEPS


M_FIRST = (1, 2, 4)
TILING_CASES = [
    TiledMmaCase(TiledMma((16, 8, 16), (1, 1, 1), (1, 1, 1)), "one_warp"),
    TiledMmaCase(TiledMma((32, 16, 16), (2, 2, 1), M_FIRST), "four_warps"),
    TiledMmaCase(TiledMma((64, 32, 32), (2, 2, 1), M_FIRST), "larger_input"),
    TiledMmaCase(TiledMma((32, 16, 16), (2, 2, 1), (2, 1, 0)), "reordered_warps"),
    TiledMmaCase(TiledMma((64, 32, 16), (2, 2, 1), M_FIRST, (64, 32, 16)), "explicit_tile"),
    TiledMmaCase(TiledMma((32, 16, 16), (2, 2, 1), M_FIRST, (((8, 4), (4, 1)), 16, 16)), "permuted_m"),
    TiledMmaCase(TiledMma((16, 8, 32), (1, 1, 2), (1, 1, 1)), "k_tiling"),
]
STEPS_CASE = PartitionStepsCase(PartitionSteps())
