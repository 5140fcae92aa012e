"""The warp-level MMAs: dense, sparse and universal."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cutecheck.base.targets import Capability, parse_target
from cutecheck.cases.mma.single_mma import SingleMmaCase, SingleMmaValues
from cutecheck.cases.watching import TENSOR_CORE_PTX
from cutecheck.check.case import Arrays, Case, Operand, Trial
from cutecheck.check.claim import Check, ExpectedBug
from cutecheck.check.kinds.layouts import LayoutCheck
from cutecheck.check.kinds.ptx import PtxCheck, WiringCheck
from cutecheck.check.kinds.values import ValuesCheck
from cutecheck.oracle.arithmetic import fused_multiply_add
from cutecheck.oracle.formats import FORMATS
from cutecheck.oracle.fragments import column_major, fragment_map
from cutecheck.oracle.instructions import Mma, dsl_mmas, every_mma
from kernels.mma.mma_sync import MmaSync
from kernels.mma.sparse_mma import SparseMma
from kernels.mma.universal_mma import UniversalMma

WARP = "cutlass.cute.nvgpu.warp"
LOST_MMA = r"^the PTX lacks mma\.sync\S+( \{\d\})+\n"
NEVER_WRITTEN = r"^D: (\S+) of \1 values are wrong: they were never written"


def warp_mma(inputs: str, accumulator: str, k: int, family: str = "mma") -> Mma:
    return every_mma()[f"{family}.m16n8k{k}.{accumulator}.{inputs}.{inputs}"]


def warp_mma_api(inputs: str) -> tuple[str, ...]:
    return () if inputs in ("f16", "bf16") else (f"{WARP}.{'MmaTF32Op' if inputs == 'tf32' else 'MmaFP8Op'}",)


def mma_sync_line(mma: Mma) -> str:
    """The instruction, with the registers of D, A, B and C."""
    widths = {"A": mma.input_bits, "B": mma.input_bits, "C": FORMATS[mma.accumulator].bits}
    counts = (fragment_map(mma, name).shape[1] * widths[name] // 32 for name in "CABC")
    return " ".join([mma.opcode, *(f"{{{count}}}" for count in counts)])


@dataclass(frozen=True)
class MmaSyncCase(SingleMmaCase):
    kernel: MmaSync

    @property
    def mma(self) -> Mma:
        return warp_mma(self.kernel.inputs, self.kernel.accumulator, self.kernel.k)

    @property
    def id(self) -> str:
        return self.mma.name + self.call_suffix

    @property
    def instruction(self) -> str:
        return f"mma.sync {self.mma.a}"

    @property
    def api(self) -> tuple[str, ...]:
        return (*super().api, *warp_mma_api(self.mma.a))

    def checks(self) -> list[Check]:
        def lost(symptom: str) -> list[ExpectedBug]:
            return [ExpectedBug("mma_sync_separate_d_lost", symptom)] if self.kernel.separate_d else []

        return [
            LayoutCheck(self, self.expected_layouts),
            PtxCheck(self, TENSOR_CORE_PTX, self.expected_ptx, bugs=lost(LOST_MMA)),
            WiringCheck(self, self.expected_wiring),
            SingleMmaValues(self, self.trials, bugs=lost(NEVER_WRITTEN)),
        ]

    def expected_layouts(self) -> Arrays:
        a, b, c = map(self.where, "ABC")
        return {"A": column_major(a, 16), "B": column_major(b[..., ::-1], 8), "C": column_major(c, 16)}

    def expected_ptx(self, target: str) -> list[str]:
        return [mma_sync_line(self.mma)]

    def expected_wiring(self) -> list[str]:
        *inputs, d = self.operands()
        return [
            f"mma takes {' '.join(x.thread_words() for x in inputs)}",
            f"D gets {d.thread_words('out1.')}",
        ]


@dataclass(frozen=True)
class AllOnesCase(MmaSyncCase):
    """A = B = 1 and C = 0, as in the report of the lost instruction: every value of D is K."""

    @property
    def id(self) -> str:
        return f"{super().id}-ones"

    def trials(self, card: Capability) -> Iterator[Trial]:
        fillings = zip(self.operands(), (1, 1, 0, self.mma.k), strict=True)
        *inputs, d = ((x.name, np.full(x.shape, value, FORMATS[x.dtype].storage)) for x, value in fillings)
        yield Trial("ones", dict(inputs), dict([d]))


@dataclass(frozen=True)
class SparseMmaCase(Case):
    kernel: SparseMma

    @property
    def mma(self) -> Mma:
        return warp_mma(self.kernel.inputs, self.kernel.accumulator, self.kernel.k, family="mma.sp")

    @property
    def id(self) -> str:
        return self.mma.name

    @property
    def instruction(self) -> str:
        return "mma.sp"

    @property
    def api(self) -> tuple[str, ...]:
        """4.3 has the operation, but its `cute.gemm` has no way to take the metadata."""
        return f"{WARP}.MmaF16BF16SparseOp", "cutlass.cute.mma_atom_call"

    def operands(self) -> tuple[Operand, ...]:
        a, b = (Operand(name, self.mma.a, (32, self.mma.k // 4)) for name in "AB")
        return a, Operand("E", "u32", (32, 1)), b, Operand("D", self.mma.accumulator, (32, 4))

    def checks(self) -> list[Check]:
        missing = ExpectedBug("sparse_mma_atom_missing", "has no attribute 'MmaAtomSM80SparseType'")
        return [PtxCheck(self, TENSOR_CORE_PTX, self.expected_ptx, bugs=[missing])]

    def expected_ptx(self, target: str) -> list[str]:
        inputs, sums = f"{{{self.mma.k // 8}}}", f"{{{FORMATS[self.mma.accumulator].size}}}"
        return [f"{self.mma.opcode} {sums} {inputs} {inputs} {sums} r 0x0"]


@dataclass(frozen=True)
class UniversalMmaCase(Case):
    kernel: UniversalMma

    @property
    def id(self) -> str:
        return f"fma.m1n1k1.{self.kernel.dtype}"

    @property
    def instruction(self) -> str:
        return "MmaUniversalOp"

    def operands(self) -> tuple[Operand, ...]:
        return tuple(Operand(name, self.kernel.dtype, (128,), axes=("thread",)) for name in "ABCD")

    def checks(self) -> list[Check]:
        return [
            LayoutCheck(self, self.expected_layouts),
            PtxCheck(self, TENSOR_CORE_PTX, self.expected_ptx),
            ValuesCheck(self, self.trials),
        ]

    def expected_layouts(self) -> Arrays:
        return {name: np.zeros((1, 1), int) for name in "ABC"}

    def expected_ptx(self, target: str) -> list[str]:
        """An f16 is worked in f32. From sm_100 the instruction itself widens the factors."""
        widens = self.kernel.dtype == "f16" and parse_target(target).capability >= (10, 0)
        return [f"fma.rn.{'f64' if self.kernel.dtype == 'f64' else 'f32.f16' if widens else 'f32'} r r r r"]

    def trials(self, card: Capability) -> Iterator[Trial]:
        a, b, c = FORMATS[self.kernel.dtype].encode(self.rng().standard_normal((3, 128)))
        yield Trial("normal", {"A": a, "B": b, "C": c}, {"D": fused_multiply_add(self.kernel.dtype, a, b, c)})


MMA_SYNC_CASES = [MmaSyncCase(MmaSync(mma.a, mma.accumulator, mma.k)) for mma in dsl_mmas("mma")]
SPARSE_CASES = [SparseMmaCase(SparseMma(mma.a, mma.accumulator, mma.k)) for mma in dsl_mmas("mma.sp")]
UNIVERSAL_CASES = [UniversalMmaCase(UniversalMma(dtype)) for dtype in ("f16", "f32", "f64")]
