"""Cases that are a few lines of layout code, and their standalone scripts."""

import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from cutecheck.check.case import Case
from cutecheck.check.mismatch import CheckError
from cutecheck.results.record import Depth
from cutecheck.standalone.layouts import tracing_for
from kernels.algebra.snippet import Snippet

TRACED = 'with tracing_for("sm_90a"):'


@dataclass(frozen=True)
class ScriptedCheck:
    control: list[str]
    subject: list[str]  # they leave what is wrong in `fault`
    functions: list[Callable[..., Any]]  # the portable ones that those lines call


@dataclass(frozen=True)
class SnippetCase(Case):
    kernel: Snippet
    operation: str

    @property
    def instruction(self) -> str:
        return "layout algebra"

    def answer(self) -> Any:
        """What the DSL gives, as plain numbers. Without run-time values it needs `tracing_for`."""
        raise NotImplementedError

    def fault(self, answer: Any) -> str:
        """What is wrong with it, or nothing."""
        raise NotImplementedError

    def check(self) -> None:
        """The layout depth, for static numbers."""
        with tracing_for("sm_90a"):
            answer = self.answer()
        if fault := self.fault(answer):
            raise CheckError(f"{self.operation}: {fault}")

    def scripted_check(self) -> ScriptedCheck:
        """`answer` and `fault`, as lines of a script."""
        raise NotImplementedError

    def script(self, depth: Depth = "layout") -> str:
        from cutecheck.export.lift import Import, Lifted, lift
        from cutecheck.export.script import Script
        from cutecheck.export.shorten import WIDTH

        check = self.scripted_check()
        imports = {Import("", "cutlass"), Import("", "cutlass.cute as cute")}
        return Script(
            f"{self.operation} differs from its definition",
            [f"The case is {self.id}.", "Control: a plain layout can be read."],
            [lift(*check.functions), Lifted(imports, {"tried": self.kernel.source()})],
            [],
            check.control,
            [textwrap.fill(line, WIDTH, subsequent_indent=" " * 4) for line in check.subject],
            settings={"CUTE_DSL_ARCH": "sm_90a"},
        ).text()
