"""Predicated tiled copies in a loop over the grid, as an elementwise kernel makes them."""

from collections.abc import Iterator
from dataclasses import dataclass

from cutecheck.base.targets import Capability
from cutecheck.check.case import Case, Operand, Trial
from cutecheck.check.claim import Check, Evidence
from cutecheck.check.kinds.ptx import ptx_script
from cutecheck.check.kinds.values import ValuesCheck
from cutecheck.check.mismatch import CheckError
from cutecheck.check.script import Script, refuse_data
from cutecheck.check.workbench import Workbench
from cutecheck.oracle.data import distinct_bits
from cutecheck.oracle.formats import FORMATS
from cutecheck.standalone.accesses import access_kinds_fault
from kernels.tensors.ragged_copy import RaggedCopy


@dataclass(frozen=True)
class AccessKinds(Check):
    """The PTX has these loads and stores, however often the compiler repeats the loop, and no others."""

    depth = "compile"

    expected: tuple[str, ...]

    def attempt(self, workbench: Workbench) -> Evidence:
        if fault := access_kinds_fault(workbench.build(self.case).ptx, self.expected):
            raise CheckError(fault)
        return Evidence(len(self.expected))

    def script(self, data: str | None) -> Script:
        refuse_data(data)
        remark = "In RIGHT, each access has its bytes, and `if` where it can be skipped."
        judging = ["fault = access_kinds_fault(ptx, RIGHT)"]
        return ptx_script(self.case, remark, [access_kinds_fault], [f"RIGHT = {self.expected}"], judging)


@dataclass(frozen=True)
class RaggedCopyCase(Case):
    kernel: RaggedCopy
    dtype: str
    shape: tuple[int, int]
    dynamic: bool = False

    @property
    def id(self) -> str:
        extents = "x".join(map(str, self.shape)) + "-dynamic" * self.dynamic
        return f"{self.dtype}.v{self.kernel.values}-{self.kernel.via}-{extents}"

    @property
    def instruction(self) -> str:
        return "tensor copies"

    def operands(self) -> tuple[Operand, ...]:
        strides = (self.shape[1] + 16 + -self.shape[1] % 16, 1)
        return tuple(Operand(x, self.dtype, self.shape, strides, self.dynamic) for x in ("source", "target"))

    def checks(self) -> list[Check]:
        width = self.kernel.values * FORMATS[self.dtype].size
        spaces = ("global", "shared") if self.kernel.via == "smem" else ("global",)
        accesses = tuple(f"if {verb}.{space} {width}" for verb in ("ld", "st") for space in spaces)
        return [AccessKinds(self, accesses), ValuesCheck(self, self.trials)]

    def trials(self, card: Capability) -> Iterator[Trial]:
        source = distinct_bits(self.rng(), self.dtype, self.shape)
        yield Trial("distinct", {"source": source}, {"target": source})


RAGGED_CASES = [
    RaggedCopyCase(RaggedCopy(8, "rmem"), "f16", (37, 72)),
    RaggedCopyCase(RaggedCopy(2, "smem"), "f32", (33, 18)),
    RaggedCopyCase(RaggedCopy(1, "rmem"), "f32", (19, 7), dynamic=True),
    RaggedCopyCase(RaggedCopy(1, "smem"), "bf16", (1, 29), dynamic=True),
]
