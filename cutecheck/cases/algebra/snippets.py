"""Cases that are a few lines of layout code, and their one check."""

import contextlib
import textwrap
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

from cutecheck.check.case import Case
from cutecheck.check.claim import Check, Evidence
from cutecheck.check.mismatch import CheckError
from cutecheck.check.script import Script, refuse_data
from cutecheck.check.workbench import Workbench
from cutecheck.results.record import Depth
from cutecheck.standalone.layouts import tracing_for
from kernels.algebra.snippet import Snippet

TRACED = 'with tracing_for("sm_90a"):'
WIDTH = 110


@dataclass(frozen=True)
class ScriptedCheck:
    control: list[str]
    subject: list[str]  # they leave what is wrong in `fault`
    functions: list[Callable[..., Any]]  # the standalone ones that those lines call


@dataclass(frozen=True)
class SnippetCase(Case):
    kernel: Snippet
    operation: str

    @property
    def instruction(self) -> str:
        return "layout algebra"

    def checks(self) -> list[Check]:
        return [RunTimeSnippetCheck(self) if self.kernel.run_time else SnippetCheck(self)]

    @abstractmethod
    def answer(self) -> Any:
        """What the DSL gives, as plain numbers. Without run-time values it needs `tracing_for`."""

    @abstractmethod
    def points(self) -> int:
        """How many values the definition gives."""

    @abstractmethod
    def fault(self, answer: Any) -> str:
        """What is wrong with it, or nothing."""

    @abstractmethod
    def scripted_check(self) -> ScriptedCheck:
        """`answer` and `fault`, as lines of a script."""


@dataclass(frozen=True)
class SnippetCheck(Check):
    depth: ClassVar[Depth] = "layout"

    case: SnippetCase

    def attempt(self, workbench: Workbench) -> Evidence:
        with contextlib.nullcontext() if self.case.kernel.run_time else tracing_for("sm_90a"):
            answer = self.case.answer()
        if fault := self.case.fault(answer):
            raise CheckError(fault, answer=answer)
        return Evidence(self.case.points())

    def script(self, data: str | None) -> Script:
        refuse_data(data)
        lines = self.case.scripted_check()
        return Script(
            title=f"{self.case.operation} differs from its definition",
            remarks=[f"The case is {self.case.id}.", "Control: a plain layout can be read."],
            helpers=lines.functions,
            sources=[self.case.kernel.source()],
            control=lines.control,
            subject=[textwrap.fill(line, WIDTH, subsequent_indent=" " * 4) for line in lines.subject],
            settings={"CUTE_DSL_ARCH": "sm_90a"},
        )


@dataclass(frozen=True)
class RunTimeSnippetCheck(SnippetCheck):
    depth = "host"
