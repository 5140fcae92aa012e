"""Conversions in a kernel, the narrow floats' too: their PTX, and every value of the source."""

import itertools
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from cutecheck.base.targets import parse_target
from cutecheck.cases.arithmetic.encodings import ENCODINGS, NARROW, NEWEST, PTX_NAMES, WIDE
from cutecheck.cases.arithmetic.flaws import CAUSES
from cutecheck.cases.arithmetic.rounding import RoundingCheck
from cutecheck.check.build import signature
from cutecheck.check.case import Case, Operand
from cutecheck.check.claim import Check, Evidence, ExpectedBug
from cutecheck.check.kinds.values import gpu_control, launchable, standing_in
from cutecheck.check.mismatch import CheckError
from cutecheck.check.script import COMPILE_KERNEL, Script, api_control, operands_source, refuse_data
from cutecheck.check.workbench import Workbench
from cutecheck.host.gpu import machine
from cutecheck.standalone.controls import card_and_target, launch_idle
from cutecheck.standalone.sweeps import Encoding, sweep_fault
from cutecheck.standalone.tensors import compile_kernel, dsl_tensor
from kernels.arithmetic.casts import Casts

ROUNDS_TWICE = "rounds a Float64 a first time"


@dataclass(frozen=True)
class SweepCheck(Check):
    depth = "run"

    case: "CastCase"

    def attempt(self, workbench: Workbench) -> Evidence:
        case, function = self.case, workbench.build(self.case).function

        def launcher(*buffers: Any) -> Any:
            return partial(function, *map(dsl_tensor, signature(case), buffers))

        if fault := sweep_fault(launcher, case.chain, case.counts, case.low_bits, case.suspects):
            raise CheckError(fault)
        return Evidence(len(case.counts) * case.counts.step)

    def script(self, data: str | None) -> Script:
        refuse_data(data)
        case = self.case
        script = Script(
            title=f"{case.id} gives wrong values",
            remarks=[
                "Control: an empty kernel launches.",
                "The reference is worked out in torch, in float64.",
            ],
            kernel=case.kernel,
            helpers=[compile_kernel, dsl_tensor, launch_idle, card_and_target, sweep_fault],
            constants=[
                "CARD, TARGET = card_and_target()",
                operands_source(case),
                "nan, inf = math.nan, math.inf",
                *("CHAIN = [", *(f"    Encoding{tuple(x)}," for x in case.chain), "]"),
            ],
            control=[*gpu_control(case.needs), *api_control(case)],
            subject=[
                f"function = {launchable(COMPILE_KERNEL)}",
                "bind = lambda *both: functools.partial(function, *map(dsl_tensor, OPERANDS.values(), both))",
                f"fault = sweep_fault(bind, CHAIN, {case.counts}, {case.low_bits}, {{}})",
            ],
            gpu=case.needs,
        )
        return standing_in(script)


@dataclass(frozen=True)
class CastCase(Case):
    kernel: Casts
    is_exhaustive: bool = False  # for a source of 32 bits
    family: str = "sm_100f"  # the cards to try the newest formats on

    instruction = "conversions"

    @property
    def id(self) -> str:
        form = f"x{self.kernel.length}" if self.kernel.length else "scalar"
        form = "lanes" if self.kernel.by_lane else form
        ends = [*(["every_value"] * self.is_exhaustive), *([self.family] * (self.needs == self.family))]
        return ".".join([*(PTX_NAMES[name] for name in self.kernel.chain), form, *ends])

    @property
    def chain(self) -> list[Encoding]:
        return [ENCODINGS[name] for name in self.kernel.chain]

    @property
    def needs(self) -> str:
        names = set(self.kernel.chain)
        return self.family if names & set(NEWEST) else "sm_89" if names & set(NARROW) else "sm_80"

    @property
    def api(self) -> tuple[str, ...]:
        """4.6 brought this name, and casts between the narrow floats and other types than Float32."""
        others = set(self.kernel.chain) - {"Float32", *NARROW}
        is_new = set(self.kernel.chain) & set(NARROW) and (others or "Float32" not in self.kernel.chain)
        is_packed = self.kernel.by_lane or min(x.bits for x in self.chain) < 8
        return ("cutlass.cute.TensorSSA.bitcast",) if is_new or is_packed else ()

    @property
    def low_bits(self) -> list[int]:
        """Under the top 16 bits of a wide float: the ends, and the values at and beside a tie."""
        source, target = self.chain[:2]
        if source.bits <= 16 or self.is_exhaustive:
            return []
        tie = 2 ** (source.fraction_bits - target.fraction_bits - 1)
        return sorted({x % 2 ** (source.bits - 16) for x in (-1, 0, 1, tie - 1, tie, tie + 1, 3 * tie)})

    @property
    def counts(self) -> range:
        total = 2**32 if self.is_exhaustive else 2**16 * (len(self.low_bits) or 2)
        return range(0, total, self.kernel.threads * (self.kernel.length or 1))

    @property
    def suspects(self) -> dict[str, Sequence[Encoding]]:
        """The chain that each known bug follows instead, by its cause."""
        source, target = self.chain[:2]
        if source.kind == "signed" and target.kind == "unsigned" and target.bits > source.bits:
            cause, middle = CAUSES["signed_to_unsigned_zero_extends"], source._replace(kind="unsigned")
        elif (source.name, target.name) == ("Uint8", "BFloat16") and self.kernel.length:
            cause, middle = CAUSES["uint8_vector_to_bf16_signed"], ENCODINGS["Int8"]
        elif source.name == "Float64" and target.name in NARROW:
            cause, middle = f"it {ROUNDS_TWICE}", ENCODINGS["Float32"]
        else:
            return {}
        return {cause: [source, middle, *self.chain[1:]]}

    def operands(self) -> tuple[Operand, ...]:
        ends = {"In": self.chain[0], "Out": self.chain[-1]}
        return tuple(Operand(name, "s8", (self.counts.step * x.bits // 8,)) for name, x in ends.items())

    def checks(self) -> Sequence[Check]:
        bugs = list(self.known_bugs())
        bugs += [
            ExpectedBug(bug, re.escape(cause)) for bug, cause in CAUSES.items() if cause in self.suspects
        ]
        return [
            RoundingCheck(self, dict(self.instructions()), self.detours(), bugs=bugs),
            SweepCheck(self, bugs=bugs),
        ]

    def detours(self) -> dict[str, str]:
        """The conversions that lose what the chain keeps: to a format that holds none of its types."""
        detours = {}
        for name, short in (WIDE | NARROW).items():
            if (
                not any(_holds(ENCODINGS[name], step) for step in self.chain[:-1])
                and name not in self.kernel.chain
            ):
                harm = (
                    ROUNDS_TWICE
                    if (self.chain[0].name, name) == ("Float64", "Float32")
                    else "rounds on the way"
                )
                detours[rf"cvt\.r[np](\.satfinite)?\.{short}(x2)?\.b?f\d"] = harm
        if self.chain[0].kind == "unsigned":
            detours[r"cvt\.rn\.b?f\d\d\.s\d+"] = f"is as if {CAUSES['uint8_vector_to_bf16_signed']}"
        # Before sm_90 there is no one instruction, and NVVM rounds to odd in between.
        return {} if self.kernel.chain == ("Float64", "BFloat16") else detours

    def instructions(self) -> Iterator[tuple[str, int]]:
        """PTX converts the narrow floats two at a time, from and to a few types."""
        pairs = math.ceil(self.kernel.length / 2) or 1
        for source, target in itertools.pairwise(self.chain):
            if source.name in NARROW:
                yield rf"cvt\.rn\.b?f16x2\.{PTX_NAMES[source.name]}x2", pairs
            if target.name in NARROW:
                # E8M0 has no mode to nearest, and the DSL's source asks for upward.
                mode = r"rp(\.satfinite)?" if target.name == "Float8E8M0FNU" else r"rn\.satfinite"
                yield rf"cvt\.{mode}\.{PTX_NAMES[target.name]}x2\.(f32|b?f16x2)", pairs
            elif (
                target.kind == "ieee"
                and source.kind == "ieee"
                and source.fraction_bits > target.fraction_bits
            ):
                yield rf"cvt\.rn\.{PTX_NAMES[target.name]}(x2)?\.f\d\d", pairs
            elif target.is_integer and not source.is_integer:
                yield r"cvt\.rzi\.[su]\d+\.b?f\d\d", self.kernel.length or 1

    def known_bugs(self) -> Iterator[ExpectedBug]:
        source, target, length = *self.chain[:2], self.kernel.length
        names, narrow = (source.name, target.name), [x for x in self.chain if x.name in NARROW]
        if narrow and (source.is_integer or target.is_integer):
            is_copied = r"on floats it has nothing|Int8 to \w+ of 1 got (0\.001953125|1\.52587890625e-05);"
            yield ExpectedBug(
                "integer_narrow_float_cast_not_lowered", f"{is_copied}|NVVM backend compilation failed"
            )
        elif source.bits == target.bits == 8 and len(narrow) == 2:
            yield ExpectedBug("fp8_to_fp8_invalid_ir", "cast incompatible")
        elif narrow and (not length or self.kernel.by_lane):
            yield ExpectedBug("fp8_scalar_cast_invalid_ir", "must be 32-bits? aligned")
        elif narrow and length % 4:
            yield ExpectedBug("fp8_pair_cast_fails", "must be 32-bits? aligned|stores nothing")
        if source.name == "Float64" and narrow:
            yield ExpectedBug("float64_to_narrow_float_rounds_twice", ROUNDS_TWICE)
        if names == ("Float16", "Float4E2M1FN"):
            yield ExpectedBug("float16_to_fp4_rejected", "ptxas")
        capability = parse_target(machine().target_for(self.needs)).capability
        if narrow and capability == (8, 9):
            yield ExpectedBug("fp8_casts_fail_on_sm89", "needs atleast SM90|NVVM Compilation Error")
        if names == ("Int8", "BFloat16") and length % 2 and capability < (9, 0):
            yield ExpectedBug("int8_to_bf16_sm80_rejected", "cvt with .bf16.s8")


def _holds(wide: Encoding, narrow: Encoding) -> bool:
    return wide.fraction_bits >= narrow.fraction_bits and wide.largest >= narrow.largest
