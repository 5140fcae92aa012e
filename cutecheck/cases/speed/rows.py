"""A copy, a sum and a softmax of rows: their values, and that global memory is reached 128 bits at a time."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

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
from cutecheck.standalone.accesses import global_accesses_fault
from kernels.speed.rows import RowKernel

# Of a softmax in f32, relative. An exponent below 64 is rounded thrice, `ex2.approx` is good to 2 ulp, and a
# sum passes through at most 70 additions. Both the power and the total have those errors.
SOFTMAX_ERROR = 2 * (3 * 64 + 4 + 70) * 2.0**-24


@dataclass(frozen=True)
class GlobalAccesses(Check):
    """The PTX has just these loads and stores of global memory, each with its bytes."""

    depth = "compile"

    expected: dict[str, int]

    def attempt(self, workbench: Workbench) -> Evidence:
        if fault := global_accesses_fault(workbench.build(self.case).ptx, self.expected):
            raise CheckError(fault)
        return Evidence(sum(self.expected.values()))

    def script(self, data: str | None) -> Script:
        refuse_data(data)
        remark = "In RIGHT, each access has its bytes, and how often it occurs."
        judging = ["fault = global_accesses_fault(ptx, RIGHT)"]
        return ptx_script(self.case, remark, [global_accesses_fault], [f"RIGHT = {self.expected}"], judging)


@dataclass(frozen=True)
class RowCase(Case):
    kernel: RowKernel
    dtype: str
    shape: tuple[int, int]

    @property
    def id(self) -> str:
        rows, columns = self.shape
        return f"{self.kernel.operation}-{self.dtype}-{rows}x{columns}-{self.kernel.threads}threads"

    @property
    def instruction(self) -> str:
        return "memory-bound kernels"

    @property
    def is_sum(self) -> bool:
        return self.kernel.operation == "sum"

    def operands(self) -> tuple[Operand, ...]:
        target = ("f32", self.shape[:1]) if self.is_sum else (self.dtype, self.shape)
        return Operand("source", self.dtype, self.shape), Operand("target", *target)

    def checks(self) -> list[Check]:
        vectors = self.shape[1] * FORMATS[self.dtype].size // 16 // self.kernel.threads
        stores = {"st.global 4": 1} if self.is_sum else {"st.global 16": vectors}
        return [GlobalAccesses(self, {"ld.global 16": vectors, **stores}), ValuesCheck(self, self.trials)]

    def trials(self, card: Capability) -> Iterator[Trial]:
        rng, format_ = self.rng(), FORMATS[self.dtype]
        if self.kernel.operation == "copy":
            source = distinct_bits(rng, self.dtype, self.shape)
            yield Trial("distinct", {"source": source}, {"target": source})
        elif self.is_sum:  # none is 0, so none can be left out; every partial sum is exact
            integers = rng.choice(np.r_[-255:0, 1:256], self.shape)
            sums = integers.sum(1).astype(np.float32)
            yield Trial("integers", {"source": integers.astype(format_.storage)}, {"target": sums})
        else:
            normal = rng.normal(0, 3, self.shape)
            # Without the row's peak taken off, the powers of these would overflow, or all be 0.
            for name, values in (("normal", normal), ("high", normal + 200), ("low", normal - 200)):
                yield self._softmax_trial(name, values.astype(format_.storage))

    def _softmax_trial(self, name: str, source: np.ndarray) -> Trial:
        format_, wide = FORMATS[self.dtype], source.astype(np.float64)
        powers = np.exp(wide - wide.max(1, keepdims=True))
        exact = powers / powers.sum(1, keepdims=True)
        nearest = exact.astype(format_.storage)
        # As far from the nearest value as the roundings of the two ends of the range are.
        ends = [(exact * (1 + sign * SOFTMAX_ERROR)).astype(format_.storage) for sign in (-1, 1)]
        bound = np.maximum(*(abs(end.astype(np.float64) - nearest.astype(np.float64)) for end in ends))
        return Trial(name, {"source": source}, {"target": nearest}, {"target": bound})


OPERATIONS = ("copy", "sum", "softmax")
# The benchmark's own kernels, on one row so that a script stays small; then others, on several.
AS_TIMED = [RowCase(RowKernel(operation), "bf16", (1, 8192)) for operation in OPERATIONS]
ROW_CASES = AS_TIMED + [RowCase(RowKernel(operation, 96), "f32", (5, 768)) for operation in OPERATIONS]
