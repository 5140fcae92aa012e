"""The PTX holds the instructions that were asked for, and its operands reach them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from cutecheck.check.case import Case
from cutecheck.check.claim import Check, Evidence, NotTriedError
from cutecheck.check.mismatch import CheckError
from cutecheck.check.script import (
    COMPILE_CONTROL,
    COMPILE_KERNEL,
    Script,
    api_control,
    compile_only,
    operands_source,
    refuse_data,
)
from cutecheck.check.workbench import Workbench
from cutecheck.host.dsl import spelled_target
from cutecheck.host.gpu import machine
from cutecheck.standalone.controls import launch_idle
from cutecheck.standalone.ptx import ptx_fault
from cutecheck.standalone.tensors import compile_kernel
from cutecheck.standalone.wiring import wiring_fault


@dataclass(frozen=True)
class PtxCheck(Check):
    depth = "compile"

    watched: str  # a pattern for the start of an opcode. One that matches and is not expected is a fault.
    # For a target: those instructions in order, or as a set where the compiler may arrange the loops.
    expected: Callable[[str], list[str] | set[str]]

    def attempt(self, workbench: Workbench) -> Evidence:
        expected = self.expected(machine().target_for(self.case.needs))
        if fault := ptx_fault(workbench.build(self.case).ptx, self.watched, expected):
            raise CheckError(fault)
        return Evidence(len(expected))

    def script(self, data: str | None) -> Script:
        refuse_data(data)
        right = _lines_source(self.expected(machine().target_for(self.case.needs)))
        return ptx_script(
            self.case,
            "In RIGHT, an operand is a constant, r (a register), {4} (four of them) or [] (an address).",
            helpers=[ptx_fault],
            constants=[f"WATCHED = {self.watched!r}", right],
            judging=["fault = ptx_fault(ptx, WATCHED, RIGHT)"],
        )


@dataclass(frozen=True)
class WiringCheck(Check):
    """It watches the MMAs and the matrix copies, and follows each of their operands."""

    depth = "compile"

    expected: Callable[[], list[str]]  # the lines of `standalone.wiring`, with `*` where any value will do

    def attempt(self, workbench: Workbench) -> Evidence:
        expected, names = self.expected(), [operand.name for operand in self.case.operands()]
        fault = wiring_fault(workbench.build(self.case).ptx, names, expected)
        if fault is None:
            raise NotTriedError(
                "this release makes an operand in a way that can't be followed through the PTX"
            )
        if fault:
            raise CheckError(fault)
        return Evidence(len(expected))

    def script(self, data: str | None) -> Script:
        refuse_data(data)
        return ptx_script(
            self.case,
            "In RIGHT, A0-3 is thread 0's first four words of A, and out1 the first instruction's result.",
            helpers=[wiring_fault],
            constants=[_lines_source(self.expected())],
            judging=[
                "fault = wiring_fault(ptx, list(OPERANDS), RIGHT)",
                "if fault is None:",
                '    sys.exit(report("CANNOT TELL: an operand could not be followed"))',
            ],
        )


def ptx_script(
    case: Case, remark: str, helpers: Sequence[Any], constants: Sequence[str], judging: Sequence[str]
) -> Script:
    """It compiles the case's kernel. The lines of `judging` read `ptx`, and set `fault`."""
    target = spelled_target(machine().target_for(case.needs))
    return Script(
        title=f"the PTX of {case.id} is not what was asked for",
        remarks=["Control: an empty kernel compiles.", remark],
        kernel=case.kernel,
        helpers=[compile_kernel, launch_idle, *helpers],
        constants=[f"TARGET = {target!r}", operands_source(case), *constants],
        control=[*api_control(case), COMPILE_CONTROL],
        subject=[f"_, ptx = {COMPILE_KERNEL}", *judging],
        settings=compile_only(target),
    )


def _lines_source(expected: list[str] | set[str]) -> str:
    opening, closing = "{}" if isinstance(expected, set) else "[]"
    rows = []
    for line, same in groupby(sorted(expected) if isinstance(expected, set) else expected):
        count = len(list(same))
        rows.append(f"    {line!r}," if count == 1 else f"    *[{line!r}] * {count},")
    return "\n".join([f"RIGHT = {opening}", *rows, closing])
