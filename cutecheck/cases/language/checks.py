"""A table of programs as a case, and its checks on the host, in the compiler and in a kernel."""

import re
from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from cutecheck.base.errors import UnableError
from cutecheck.cases.language import running
from cutecheck.cases.language.program import CRASH, WRONG, Program
from cutecheck.check.case import Case
from cutecheck.check.claim import Check, Evidence, ExpectedBug, Part
from cutecheck.check.kinds.values import gpu_control, standing_in
from cutecheck.check.script import Script, compile_only
from cutecheck.check.unlinked import excused_if_unlinked, may_not_link
from cutecheck.check.workbench import Workbench
from cutecheck.host.dsl import spelled_target
from cutecheck.host.gpu import machine
from cutecheck.oracle.programs import interpret

CONTROL = "@cute.jit\ndef program(n: Int32):\n    return (n + 1,)\n"


@dataclass(frozen=True)
class ProgramsCase(Case):
    name: str
    programs: Callable[[], Iterable[Program]]

    @property
    def id(self) -> str:
        return self.name

    @property
    def instruction(self) -> str:
        return "control flow"

    def checks(self) -> Sequence[Check]:
        return [ProgramsCompile(self), ProgramsInKernel(self), ProgramsOnHost(self)]


@dataclass(frozen=True)
class ProgramsCheck(Check):
    case: ProgramsCase

    @abstractmethod
    def answers(self, programs: Sequence[Program], workbench: Workbench) -> list[Any]: ...

    @abstractmethod
    def frame(self, script: Script) -> Script:
        """Add what this depth needs, with OPTIONS for `run_programs`."""

    @property
    def target(self) -> str:
        return spelled_target(machine().target_for(self.case.needs))

    def expected_bugs(self, program: Program) -> Sequence[ExpectedBug]:
        return program.bugs

    def attempt(self, workbench: Workbench) -> Evidence:
        programs, parts, compared = list(self.case.programs()), [], 0
        for program, answer in zip(programs, self.answers(programs, workbench), strict=True):
            fault = running.fault_of(program, answer)
            # A release that can't take a program at all can't show the bug that later ones have in it.
            is_too_early = not fault and isinstance(answer, str) and program.refusable_on.startswith("<")
            bugs = () if is_too_early else self.expected_bugs(program)
            part = Part(program.name, fault and f"{fault}\n{program.source}", bugs)
            parts.append(excused_if_unlinked(part, program.source) if self.depth == "host" else part)
            compared += sum(map(len, answer)) if answer and isinstance(answer, list) else 1
        return Evidence(compared, parts=parts)

    def script(self, data: str | None) -> Script:
        from cutecheck.standalone.program_faults import programs_fault
        from cutecheck.standalone.programs import run_programs

        script = Script(
            title=f"a program of {self.case.id} does not do what Python does with its source",
            remarks=[
                "PROGRAMS has each one's source, inputs and right results, and whether it may be refused.",
                "Control: a program that adds 1.",
            ],
            helpers=[run_programs, programs_fault],
            constants=["PROGRAMS = {", *map(_entry_source, self._held(data)), "}"],
            control=[f"assert run_programs([({CONTROL!r}, [(1,)])], **OPTIONS) in ([[]], [[('Int32(2)',)]])"],
            subject=[
                "answers = run_programs([entry[:2] for entry in PROGRAMS.values()], **OPTIONS)",
                "fault = programs_fault(PROGRAMS, answers)",
            ],
        )
        return self.frame(script)

    def _held(self, data: str | None) -> list[Program]:
        """The program of that name, or else all that meet no known bug of this release."""
        programs = list(self.case.programs())
        if data is None:
            linked = [x for x in programs if not (self.depth == "host" and may_not_link(x.source))]
            return [x for x in linked if not x.present_bugs] or programs
        if named := [program for program in programs if program.name == data]:
            return named
        names = ", ".join(program.name for program in programs)
        raise UnableError(f"{self.case.id} has no program named {data!r}: it has {names}")


class ProgramsOnHost(ProgramsCheck):
    depth = "host"

    def answers(self, programs: Sequence[Program], workbench: Workbench) -> list[Any]:
        return running.host_answers(programs, workbench.host_code)

    def frame(self, script: Script) -> Script:
        script.constants = [*script.constants, "OPTIONS = {}"]
        return script


class ProgramsCompile(ProgramsCheck):
    """A kernel takes another way through the compiler than host code does."""

    depth = "compile"

    def answers(self, programs: Sequence[Program], workbench: Workbench) -> list[Any]:
        return running.compile_answers(programs, self.target)

    def expected_bugs(self, program: Program) -> Sequence[ExpectedBug]:
        return [bug for bug in program.bugs if not bug.symptom.startswith((WRONG, CRASH))]

    def frame(self, script: Script) -> Script:
        script.constants = [*script.constants, f"OPTIONS = {{'target': {self.target!r}, 'launch': False}}"]
        script.settings = compile_only(self.target)
        return script


class ProgramsInKernel(ProgramsCheck):
    depth = "run"

    def answers(self, programs: Sequence[Program], workbench: Workbench) -> list[Any]:
        return running.kernel_answers(programs, self.target, workbench.host_code)

    def frame(self, script: Script) -> Script:
        from cutecheck.standalone.controls import card_and_target, launch_idle
        from cutecheck.standalone.tensors import compile_kernel

        script.helpers = [*script.helpers, card_and_target, launch_idle, compile_kernel]
        script.constants = [
            *script.constants,
            "CARD, TARGET = card_and_target()",
            "OPTIONS = {'target': TARGET}",
        ]
        script.control = [*gpu_control(self.case.needs), *script.control]
        script.gpu = self.case.needs
        if machine().earlier_target:
            script.subject = ["OPTIONS = {'target': TARGET, 'load': loaded_as_ptx}", *script.subject]
        return standing_in(script)


def _entry_source(program: Program) -> str:
    text = program.source.replace("\\", "\\\\").replace("'''", r"\'\'\'")
    rows = re.sub(r"\b(nan|inf)\b", r"math.\1", repr(list(program.rows)))
    fields = [f"'''\\\n{text}'''", rows, repr(interpret(program.source, program.rows))]
    fields.append(repr(program.is_refusable))
    return f"    {program.name!r}: (\n" + "".join(f"        {field},\n" for field in fields) + "    ),"
