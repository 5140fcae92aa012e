"""`ldmatrix`, `stmatrix` and `cp.async`, each alone, so that a wrong load and a wrong store can't cancel."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from cutecheck.base.targets import Capability
from cutecheck.cases.watching import TENSOR_CORE_PTX
from cutecheck.check.case import Arrays, Case, Operand, Trial
from cutecheck.check.claim import Check
from cutecheck.check.kinds.layouts import LayoutCheck
from cutecheck.check.kinds.ptx import PtxCheck, WiringCheck
from cutecheck.check.kinds.values import ValuesCheck
from cutecheck.oracle.data import distinct_bits
from cutecheck.oracle.fragments import matrix_copy_map, to_fragments
from kernels.copies.async_copy import AsyncCopy
from kernels.copies.matrix_copy import MatrixCopy

BLOCK_BARRIER = "bar.sync 0"


@dataclass(frozen=True)
class MatrixCopyCase(Case):
    kernel: MatrixCopy

    @property
    def id(self) -> str:
        return f"{self.instruction}.m8n8.x{self.kernel.matrices}{'.trans' * self.kernel.transpose}"

    @property
    def instruction(self) -> str:
        return f"{self.kernel.direction}matrix"

    @property
    def needs(self) -> str:
        return "sm_80" if self.kernel.direction == "ld" else "sm_90"

    @property
    def where(self) -> np.ndarray:
        return matrix_copy_map(self.kernel.matrices, self.kernel.transpose)

    def operands(self) -> tuple[Operand, ...]:
        registers = Operand(
            "registers", "f16", self.where.shape[:2], axes=("thread", "value"), coordinates=self.where
        )
        return Operand("rows", "s32", (32,)), Operand("shared", "f16", (32, 8)), registers

    def checks(self) -> list[Check]:
        return [
            LayoutCheck(self, self.expected_layouts),
            PtxCheck(self, TENSOR_CORE_PTX, self.expected_ptx),
            WiringCheck(self, self.expected_wiring),
            ValuesCheck(self, self.trials),
        ]

    def expected_layouts(self) -> Arrays:
        lane, column = np.indices((32, 8))
        return {"rows": lane % (8 * self.kernel.matrices) * 8 + column, "registers": self.where @ (8, 1)}

    def expected_ptx(self, target: str) -> list[str]:
        opcode, registers = self.id.replace(".m8n8", ".sync.aligned.m8n8"), f"{{{self.kernel.matrices}}}"
        if self.kernel.direction == "ld":
            return [BLOCK_BARRIER, f"{opcode}.b16 {registers} []"]
        return [BLOCK_BARRIER, f"{opcode}.b16 [] {registers}", BLOCK_BARRIER]

    def expected_wiring(self) -> list[str]:
        registers = self.operands()[2]
        if self.kernel.direction == "ld":
            return ["ldmatrix takes", f"registers gets {registers.thread_words('out1.')}"]
        return [f"stmatrix takes {registers.thread_words()}", "*"]

    def trials(self, card: Capability) -> Iterator[Trial]:
        rng = self.rng()
        rows, (shared, others) = rng.permutation(32), distinct_bits(rng, "f16", (2, 32, 8))
        inputs = {"rows": rows, "shared": shared}
        if self.kernel.direction == "st":
            inputs["registers"] = others[:, : 2 * self.kernel.matrices]
        flipped = self._moved(inputs, matrix_copy_map(self.kernel.matrices, not self.kernel.transpose))
        suspects = [("each 8 x 8 matrix is transposed", flipped)]
        yield Trial("distinct", inputs, self._moved(inputs, self.where), suspects=lambda: suspects)

    def _moved(self, inputs: Arrays, where: np.ndarray) -> Arrays:
        if self.kernel.direction == "ld":
            return {"registers": to_fragments(inputs["shared"][inputs["rows"]], where)}
        shared = inputs["shared"].copy()
        shared[inputs["rows"][where[..., 0]], where[..., 1]] = inputs["registers"]
        return {"shared": shared}


@dataclass(frozen=True)
class AsyncCopyCase(Case):
    kernel: AsyncCopy

    @property
    def id(self) -> str:
        return f"cp.async.{self.kernel.cache}-{self.kernel.size}"

    @property
    def instruction(self) -> str:
        return "cp.async"

    def operands(self) -> tuple[Operand, ...]:
        values = self.kernel.size // 2
        shared = Operand("shared", "f16", (64, values), axes=("slot", "value"))
        return Operand("slots", "s32", (32,)), Operand("source", "f16", (32, values)), shared

    def checks(self) -> list[Check]:
        return [
            LayoutCheck(self, self.expected_layouts),
            PtxCheck(self, TENSOR_CORE_PTX, self.expected_ptx),
            ValuesCheck(self, self.trials),
        ]

    def expected_layouts(self) -> Arrays:
        return dict.fromkeys(("source", "target"), np.arange(self.kernel.size // 2)[None])

    def expected_ptx(self, target: str) -> list[str]:
        copy = f"cp.async.{self.kernel.cache}.shared.global [] [] {self.kernel.size} {self.kernel.size}"
        return [BLOCK_BARRIER, copy, "cp.async.commit_group", "cp.async.wait_group 0", BLOCK_BARRIER]

    def trials(self, card: Capability) -> Iterator[Trial]:
        rng = self.rng()
        source, background = np.split(distinct_bits(rng, "f16", (96, self.kernel.size // 2)), [32])
        slots, shared = rng.permutation(64)[:32], background.copy()
        shared[slots] = source
        yield Trial("distinct", {"slots": slots, "source": source, "shared": background}, {"shared": shared})


MATRIX_CASES = [MatrixCopyCase(MatrixCopy(*form)) for form in product(("ld", "st"), (1, 2, 4), (False, True))]
ASYNC_CASES = [AsyncCopyCase(AsyncCopy(*form)) for form in (("ca", 4), ("ca", 8), ("ca", 16), ("cg", 16))]
