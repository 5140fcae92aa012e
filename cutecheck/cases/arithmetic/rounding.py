"""The PTX rounds as the language says, and the cases of float operators in a loop."""

import itertools
import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from cutecheck.base.targets import Capability
from cutecheck.check.case import Case, Operand, Trial
from cutecheck.check.claim import Check, Evidence, ExpectedBug
from cutecheck.check.kinds.ptx import ptx_script
from cutecheck.check.kinds.values import ValuesCheck
from cutecheck.check.mismatch import CheckError
from cutecheck.check.script import Script, refuse_data
from cutecheck.check.workbench import Workbench
from cutecheck.oracle.formats import FORMATS
from cutecheck.standalone.rounding import rounding_fault
from kernels.arithmetic.float_loop import FloatLoop

SHAPE = (128, 8)
# A compiler may spell a sum or a product as an fma with a constant.
OPCODES = {"add": "add|fma", "sub": "sub|add|fma", "mul": "mul|fma", "truediv": "div"}


@dataclass(frozen=True)
class RoundingCheck(Check):
    depth = "compile"

    required: dict[str, int]  # a pattern for an opcode, and its least count
    forbidden: dict[str, str] = field(default_factory=dict)  # a pattern, and the harm that it does

    def attempt(self, workbench: Workbench) -> Evidence:
        ptx = workbench.build(self.case).ptx
        if fault := rounding_fault(ptx, self.required, self.forbidden):
            raise CheckError(f"{self.case.id}: {fault}")
        return Evidence(ptx.count(";"))

    def script(self, data: str | None) -> Script:
        refuse_data(data)
        return ptx_script(
            self.case,
            "REQUIRED holds patterns for opcodes, each with its least count.",
            helpers=[rounding_fault],
            constants=[f"REQUIRED = {self.required!r}", f"FORBIDDEN = {self.forbidden!r}"],
            judging=["fault = rounding_fault(ptx, REQUIRED, FORBIDDEN)"],
        )


@dataclass(frozen=True)
class FloatLoopCase(Case):
    kernel: FloatLoop
    dtype: str

    instruction = "operators"

    @property
    def id(self) -> str:
        loop = "vectorized" if self.kernel.vectorize else "unrolled"
        return f"{loop}.{self.kernel.operation}.{self.dtype}"

    @property
    def needs(self) -> str:
        return "sm_100a" if self.kernel.vectorize else "sm_80"

    @property
    def api(self) -> tuple[str, ...]:
        """`vectorize` came with this name, in 4.4."""
        return ("cutlass.__version__",) if self.kernel.vectorize else ()

    def operands(self) -> tuple[Operand, ...]:
        return tuple(Operand(name, self.dtype, SHAPE) for name in "ABD")

    def checks(self) -> Sequence[Check]:
        is_packed = self.kernel.vectorize and self.kernel.operation != "sub"
        toward_zero = [ExpectedBug("vectorized_loop_rounds_toward_zero", r"has \w+\.rz\.ftz\.f32x2")]
        required = {rf"({OPCODES[self.kernel.operation]})(\.rn)?\.b?f\d\d(x2)?": 1}
        return [
            RoundingCheck(self, required, bugs=toward_zero if is_packed else ()),
            ValuesCheck(self, self.trials),
        ]

    def trials(self, _: Capability) -> Iterator[Trial]:
        own = FORMATS[self.dtype]
        for name, scale in {"near one": 1.0, "subnormal": 2.0 ** (own.min_exponent - 1)}.items():
            a, b = self.rng().uniform(0.5, 2, (2, *SHAPE)) * self.rng().choice([-1, 1], SHAPE)
            is_sum = self.kernel.operation in ("add", "sub")
            a, b = own.encode(a * scale), own.encode(b * (scale if is_sum else 1))
            exact = getattr(operator, self.kernel.operation)(a.astype(np.float64), b.astype(np.float64))
            yield Trial(name, {"A": a, "B": b}, {"D": own.encode(exact)})


FLOAT_LOOP_CASES = [
    FloatLoopCase(FloatLoop(operation, vectorize), dtype)
    for vectorize, operation, dtype in itertools.product(
        (False, True), OPCODES, ("f16", "bf16", "f32", "f64")
    )
    if not vectorize or (dtype == "f32" and operation != "truediv")
]
