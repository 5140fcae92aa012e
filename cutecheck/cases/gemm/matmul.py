"""Whole batched products, D[l] = A[l] @ B[l].T, exact on integers."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from cutecheck.base.targets import Capability
from cutecheck.cases.copies.tma import MBARRIER_FENCE, padded_strides, tma_load_line
from cutecheck.cases.gemm.products import ProductValues
from cutecheck.cases.mma.mma_sync import mma_sync_line, warp_mma
from cutecheck.cases.mma.wgmma import swizzled_tables, wgmma_lines
from cutecheck.cases.watching import TENSOR_CORE_PTX
from cutecheck.check.case import Arrays, Case, Operand, Trial
from cutecheck.check.claim import Check
from cutecheck.check.kinds.layouts import LayoutCheck
from cutecheck.check.kinds.ptx import PtxCheck
from cutecheck.oracle.arithmetic import exact_product
from cutecheck.oracle.data import integer_rounds
from cutecheck.oracle.formats import FORMATS
from cutecheck.oracle.fragments import column_major, fragment_map
from cutecheck.oracle.instructions import Mma, every_mma
from cutecheck.oracle.shared_memory import tile_offsets
from kernels.gemm.batched_mma import BatchedMma
from kernels.gemm.pipeline import Pipeline

EXACT_IN_ANY_ACCUMULATOR = 2**13  # fp8 keeps the fewest bits
WAIT, RELEASE = "mbarrier.try_wait.parity.b64 r [] r", "mbarrier.arrive.b64 r [] 1"


@dataclass(frozen=True)
class MatmulCase(Case):
    problem: tuple[int, int, int, int]  # batch, M, N, K
    broadcast: str = ""  # the operands, of "ab", whose batch has stride 0
    dynamic: bool = True

    @property
    @abstractmethod
    def mma(self) -> Mma: ...

    @property
    def needs(self) -> str:
        return self.mma.needs

    @property
    def output_type(self) -> str:
        return "f32"

    @property
    def majors(self) -> tuple[str, str]:
        return "k", "k"

    @property
    def k_step(self) -> int:
        return self.mma.k

    @property
    def problem_suffix(self) -> str:
        broadcast = f"-broadcast_{self.broadcast}" if self.broadcast else ""
        return f"-{'x'.join(map(str, self.problem))}{broadcast}{'' if self.dynamic else '-static'}"

    def operands(self) -> tuple[Operand, ...]:
        batch, m, n, k = self.problem
        shapes = {"A": (batch, m, k), "B": (batch, n, k), "D": (batch, m, n)}
        types = (self.mma.a, self.mma.b, self.output_type)
        return tuple(map(self._operand, shapes, shapes.values(), types, (*self.majors, "k")))

    def trials(self, card: Capability) -> Iterator[Trial]:
        inputs = self.operands()[:2]
        stored = [(x.shape[0] if x.strides[0] else 1, *x.shape[1:]) for x in inputs]
        types, k = [x.dtype for x in inputs], self.problem[3]
        for number, values in enumerate(
            integer_rounds(self.rng(), types, stored, k, EXACT_IN_ANY_ACCUMULATOR)
        ):
            a, b = (np.broadcast_to(array, x.shape) for array, x in zip(values, inputs, strict=True))
            suspects = partial(self._missing_blocks, a, b)
            yield Trial(f"integers-{number + 1}", {"A": a, "B": b}, self._product(a, b), suspects=suspects)

    def _operand(self, name: str, shape: tuple[int, int, int], dtype: str, major: str) -> Operand:
        order = (0, 1, 2) if major == "k" else (0, 2, 1)
        padded = padded_strides(tuple(shape[axis] for axis in order), dtype)
        strides = (0 if name.lower() in self.broadcast else padded[0], *(padded[axis] for axis in order[1:]))
        return Operand(name, dtype, shape, strides, self.dynamic, axes=("batch", "row", "column"))

    def _product(self, a: np.ndarray, b: np.ndarray) -> Arrays:
        return {"D": FORMATS[self.output_type].encode(exact_product(a, b.swapaxes(1, 2)))}

    def _missing_blocks(self, a: np.ndarray, b: np.ndarray) -> Iterator[tuple[str, Arrays]]:
        for k in range(0, a.shape[2], self.k_step):
            block = np.arange(k, min(k + self.k_step, a.shape[2]))
            label = f"K block {k // self.k_step} (k = {k} to {block[-1]}) is missing"
            yield label, self._product(np.delete(a, block, axis=2), np.delete(b, block, axis=2))


@dataclass(frozen=True)
class BatchedMmaCase(MatmulCase):
    kernel: BatchedMma

    @property
    def mma(self) -> Mma:
        return warp_mma(self.kernel.inputs, "f32", 16)

    @property
    def id(self) -> str:
        return f"{self.mma.name}{self.problem_suffix}"

    @property
    def instruction(self) -> str:
        return "batched mma.sync"

    def checks(self) -> list[Check]:
        return [PtxCheck(self, TENSOR_CORE_PTX, self.expected_ptx), ProductValues(self, self.trials)]

    def expected_ptx(self, target: str) -> list[str]:
        return [mma_sync_line(self.mma)]


def stacked_accumulators(mma: Mma, rows: int) -> np.ndarray:
    """The (thread, value) table of warpgroups that lie one below another."""
    where = fragment_map(mma, "C")
    return np.concatenate([column_major(where, rows) + top for top in range(0, rows, 64)])


def ring_tables(name: str, mma: Mma, shape: tuple[int, int, int], major: str, swizzle: int) -> Arrays:
    """Of shared memory as (M or N, K, stage)."""
    stage = tile_offsets(*shape[:2], FORMATS[mma.a].size, major, swizzle) // FORMATS[mma.a].size
    return swizzled_tables(name, stage[..., None] + stage.size * np.arange(shape[2]), swizzle)


@dataclass(frozen=True)
class PipelineCase(MatmulCase):
    kernel: Pipeline

    @property
    def mma(self) -> Mma:
        return every_mma()[
            f"wgmma.m64n{self.kernel.tile[1]}k16.f32.{self.kernel.inputs}.{self.kernel.inputs}"
        ]

    @property
    def id(self) -> str:
        kernel = self.kernel
        form = f"tile{'x'.join(map(str, kernel.tile))}-{'.'.join(kernel.majors)}-sw{kernel.swizzle}"
        fault = f"-{kernel.fault}" if kernel.fault else ""
        return f"{self.mma.name}-{form}-{kernel.stages}stages{self.problem_suffix}{fault}"

    @property
    def instruction(self) -> str:
        return "TMA + WGMMA pipeline"

    @property
    def majors(self) -> tuple[str, str]:
        return self.kernel.majors

    @property
    def k_step(self) -> int:
        return self.kernel.tile[2]

    @property
    def tile_counts(self) -> tuple[int, ...]:
        return tuple(
            math.ceil(extent / side) for extent, side in zip(self.problem[1:], self.kernel.tile, strict=True)
        )

    def operands(self) -> tuple[Operand, ...]:
        *across, k_tiles = self.tile_counts
        shape = (self.problem[0], *across, k_tiles + self.kernel.stages)
        axes = ("batch", "tile of M", "tile of N", "tile of K")
        return (*super().operands(), Operand("loads issued", "s32", shape, dynamic=self.dynamic, axes=axes))

    def checks(self) -> list[Check]:
        return [
            LayoutCheck(self, self.expected_layouts),
            PtxCheck(self, TENSOR_CORE_PTX, self.expected_ptx),
            ProductValues(self, self.trials),
        ]

    def expected_layouts(self) -> Arrays:
        (m, n, k), kernel = self.kernel.tile, self.kernel
        tables = {"C": stacked_accumulators(self.mma, m)}
        for name, rows, major in zip(("sA", "sB"), (m, n), kernel.majors, strict=True):
            tables |= ring_tables(name, self.mma, (rows, k, kernel.stages), major, kernel.swizzle)
        return tables

    def expected_ptx(self, target: str) -> list[str] | set[str]:
        m, n, k = self.kernel.tile
        barriers = ["mbarrier.init.b64 [] 1", f"mbarrier.init.b64 [] {2 * m}"] * self.kernel.stages
        ranks = [3 if x.strides[0] and (x.dynamic or x.shape[0] > 1) else 2 for x in self.operands()[:2]]
        load = [
            f"mbarrier.arrive.expect_tx.b64 r [] {2 * (m + n) * k}",
            "bar.warp.sync -1",
            *map(tma_load_line, ranks),
        ]
        product = wgmma_lines(self.mma, k // 16, "smem", self.majors)
        lines = [*barriers, MBARRIER_FENCE, "bar.sync 0", *load, WAIT, *product, RELEASE, WAIT, *load]
        # The DSL cuts any other tile into as many boxes as it likes.
        return lines if self.majors == ("k", "k") and self.kernel.swizzle == 2 * k else set(lines)

    def trials(self, card: Capability) -> Iterator[Trial]:
        none = np.zeros(self.operands()[3].shape, np.int32)
        loads = {"loads issued": none + self.loads()}
        for trial in super().trials(card):
            yield replace(
                trial, inputs={**trial.inputs, "loads issued": none}, expected={**trial.expected, **loads}
            )

    def loads(self) -> np.ndarray:
        """Each tile of K is loaded exactly once, and none past the last."""
        return np.arange(self.tile_counts[2] + self.kernel.stages) < self.tile_counts[2]


@dataclass(frozen=True)
class OverrunningPipelineCase(PipelineCase):
    """Its kernel loads past the last tile on purpose, and the record must show just those loads."""

    def loads(self) -> np.ndarray:
        tiles, stages = self.tile_counts[2], self.kernel.stages
        tile = np.arange(tiles + stages)
        extra = tile < stages if self.kernel.fault == "overfill" else tile >= max(tiles, stages)
        return super().loads() | extra
