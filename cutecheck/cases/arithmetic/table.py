"""A table of cells as a case. Each cell is a part of its check, on the host and in a kernel."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import cutlass
import cutlass.cute as cute
from cutlass.cute.runtime import make_ptr

from cutecheck.base.errors import UnableError
from cutecheck.base.targets import parse_target
from cutecheck.cases.arithmetic.cells import Cell, Plan, planned
from cutecheck.cases.arithmetic.exporting import cells_script
from cutecheck.cases.arithmetic.flaws import CRASHES, HOST
from cutecheck.cases.arithmetic.limits import bug_that_bars_a_kernel, fits_host, for_this_release
from cutecheck.check.case import Case
from cutecheck.check.claim import Check, Evidence, ExpectedBug, NotTriedError, Part
from cutecheck.check.host_code import HostCode
from cutecheck.check.parts import Broken, answers_apart, answers_by_halving
from cutecheck.check.script import Script
from cutecheck.check.unlinked import excused_if_unlinked, may_not_link
from cutecheck.check.workbench import Workbench
from cutecheck.host.dsl import spelled_target
from cutecheck.host.gpu import machine
from cutecheck.host.release import release
from cutecheck.oracle.scalars.operators import Division
from cutecheck.standalone.as_ptx import loaded_as_ptx
from cutecheck.standalone.cells import evaluate_cells, run_in_kernel, run_on_host
from kernels.arithmetic.expressions import Expressions

CELLS_A_COMPILE = 200
TENSOR_CELLS_A_KERNEL = 50  # the time of a kernel's compile grows faster than its length


@dataclass(frozen=True)
class Table(Case):
    """Its kernel is made from its cells when it is tried."""

    name: str
    subject: str
    cells: Callable[[], Iterable[Cell]]
    division: Division = "legacy"

    @property
    def id(self) -> str:
        return self.name

    @property
    def instruction(self) -> str:
        return self.subject

    @property
    def api(self) -> tuple[str, ...]:
        return ("cutlass.base_dsl.compiler.DivmodSemantics",) if self.options else ()

    @property
    def options(self) -> str:
        return "--divmod-semantics=python" if self.division == "python" else ""

    def checks(self) -> Sequence[Check]:
        return [OnHost(self), InKernel(self)]


@dataclass(frozen=True)
class CellsCheck(Check):
    case: Table

    @abstractmethod
    def answers(self, cells: Sequence[Cell], workbench: Workbench) -> list[Any]:
        """What `judged` gives, but that a cell which breaks its compile gets a `Broken`."""

    @abstractmethod
    def runner(self) -> "partial[None]":
        """The function of `standalone.cells` that compiles and runs, with its options."""

    def cells(self) -> list[Cell]:
        cells = filter(None, map(for_this_release, self.case.cells()))
        return [cell for cell in cells if self.depth != "host" or fits_host(cell)]

    def plan(self, cell: Cell) -> Plan:
        target = parse_target(machine().target_for(self.case.needs))
        return planned(cell, self.case.division, HOST if self.depth == "host" else target.capability)

    def attempt(self, workbench: Workbench) -> Evidence:
        cells = self.cells()
        if not cells:
            raise NotTriedError(f"DSL {release().version} has none of these operations")
        return self.evidence(cells, workbench)

    def evidence(self, cells: Sequence[Cell], workbench: Workbench) -> Evidence:
        shared = [cell for cell in cells if not cell.is_alone]
        is_long = self.depth == "run" and all(any(x.shape for x in cell.arguments) for cell in shared)
        size = TENSOR_CELLS_A_KERNEL if is_long else CELLS_A_COMPILE
        batches = [shared[at : at + size] for at in range(0, len(shared), size)]
        compared, parts = 0, []
        for batch in [*batches, *([cell] for cell in cells if cell.is_alone)]:
            for cell, answer in zip(batch, self.answers(batch, workbench), strict=True):
                part, count = (self.unanswered(cell, answer), 1) if isinstance(answer, Broken) else answer
                parts.append(part)
                compared += count
        return Evidence(compared, parts=parts)

    def judged(self, cells: Sequence[Cell]) -> list[tuple[Part, int]]:
        """Each cell's verdict, and how many values it rests on."""
        plans = list(map(self.plan, cells))
        answers = evaluate_cells([(x.cell.source, x.operands, x.room) for x in plans], self.runner())
        return [(x.judge(got), len(x.rows) * x.room) for x, got in zip(plans, answers, strict=True)]

    def unanswered(self, cell: Cell, broken: Broken) -> Part:
        plan = self.plan(cell)
        may_crash = not cell.refusal and any(CRASHES.intersection(bugs) for bugs in plan.outcomes)
        if not broken.is_refusal and not may_crash:
            return Part(cell.name, broken.message)
        return plan.judge(broken.message)

    def script(self, data: str | None) -> Script:
        cells = [cell for cell in self.cells() if data in (None, cell.name)]
        if data is None and self.depth == "run":
            cells = [cell for cell in cells if not bug_that_bars_a_kernel(cell)] or cells
        if not cells:
            raise UnableError(f"{self.case.id} has no cell {data!r}: its first is {self.cells()[0].name!r}")
        return cells_script(self.case, list(map(self.plan, cells)), self.runner(), is_whole=data is None)


class OnHost(CellsCheck):
    depth = "host"

    def runner(self) -> "partial[None]":
        return partial(run_on_host, options=self.case.options)

    def answers(self, cells: Sequence[Cell], workbench: Workbench) -> list[Any]:
        judged = partial(self.judged_with, workbench.host_code)
        answers: dict[int, Any] = {}
        for is_at_risk in (False, True):  # so that the others are compiled once, and kept
            some = [cell for cell in cells if may_not_link(cell.name) == is_at_risk]
            answers.update(zip(map(id, some), answers_apart(judged, some), strict=True))
        return [answers[id(cell)] for cell in cells]

    def unanswered(self, cell: Cell, broken: Broken) -> Part:
        return excused_if_unlinked(super().unanswered(cell, broken), cell.name)

    def judged_with(self, host_code: HostCode, cells: Sequence[Cell]) -> list[tuple[Part, int]]:
        with host_code.keeping(lambda kernel: (kernel.steps, kernel.record_bytes), noted=["traced"]):
            return self.judged(cells)


class InKernel(CellsCheck):
    depth = "run"

    def evidence(self, cells: Sequence[Cell], workbench: Workbench) -> Evidence:
        """Each barred cell would cost a compile of its own, so the first that breaks stands for them all."""
        notes, parts = [], []
        for bug in dict.fromkeys(filter(None, map(bug_that_bars_a_kernel, cells))):
            barred = [cell for cell in cells if bug_that_bars_a_kernel(cell) == bug]
            if part := self.first_broken(barred, bug):
                parts.append(part)
                notes.append(f"{len(barred)} cells are left out, for the known bug {bug.name}")
                cells = [cell for cell in cells if bug_that_bars_a_kernel(cell) != bug]
        rest = super().evidence(cells, workbench)
        return Evidence(rest.compared, notes, [*parts, *rest.parts])

    def first_broken(self, cells: Sequence[Cell], bug: ExpectedBug) -> Part | None:
        for cell in cells:
            [answer] = answers_apart(self.only_compiled, [cell])
            if isinstance(answer, Broken):
                return Part(cell.name, answer.message, [bug])
        return None

    def only_compiled(self, cells: Sequence[Cell]) -> list[bool]:
        def compile_only(kernel: Expressions, _: bytearray) -> None:
            pointer = make_ptr(cutlass.Int8, 0, cute.AddressSpace.gmem, assumed_align=16)
            cute.compile(kernel, pointer, 1, options=self.runner().keywords["options"])

        evaluate_cells([(x.cell.source, x.operands, x.room) for x in map(self.plan, cells)], compile_only)
        return [True] * len(cells)

    def runner(self) -> "partial[None]":
        options = f"--gpu-arch {spelled_target(machine().target_for(self.case.needs))} {self.case.options}"
        return partial(
            run_in_kernel, options=options, load=loaded_as_ptx if machine().stands_in_for else None
        )

    def answers(self, cells: Sequence[Cell], workbench: Workbench) -> list[Any]:
        return answers_by_halving(self.judged, cells)
