"""A table of cells as a case. Each cell is a part of its check, on the host and in a kernel."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from cutecheck.base.errors import UnableError
from cutecheck.cases.arithmetic.cells import Cell, Plan, planned
from cutecheck.cases.arithmetic.limits import fits_host, is_in_release
from cutecheck.check.case import Case
from cutecheck.check.claim import Check, Evidence, Part
from cutecheck.check.kinds.values import gpu_control
from cutecheck.check.parts import Broken, answers_apart, answers_by_halving
from cutecheck.check.script import Script, api_control
from cutecheck.check.workbench import Workbench
from cutecheck.host.dsl import spelled_target
from cutecheck.host.gpu import machine
from cutecheck.oracle.scalars.operators import Division
from cutecheck.oracle.scalars.shapes import size
from cutecheck.oracle.scalars.types import TYPES
from cutecheck.standalone.cells import Given, cell_fault, evaluate_cells
from cutecheck.standalone.controls import card_and_target, launch_idle
from cutecheck.standalone.tensors import compile_kernel

CELLS_A_COMPILE = 200
ROWS_A_SCRIPT = 1500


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
    def answers(self, cells: Sequence[Cell]) -> list[Any]: ...

    @property
    def on_host(self) -> bool:
        return self.depth == "host"

    def cells(self) -> list[Cell]:
        return [x for x in self.case.cells() if is_in_release(x) and (fits_host(x) or not self.on_host)]

    def plan(self, cell: Cell) -> Plan:
        return planned(cell, self.case.division, self.on_host)

    def attempt(self, workbench: Workbench) -> Evidence:
        shared = [cell for cell in self.cells() if not cell.is_alone]
        batches = [
            shared[start : start + CELLS_A_COMPILE] for start in range(0, len(shared), CELLS_A_COMPILE)
        ]
        compared, parts = 0, []
        for batch in [*batches, *([cell] for cell in self.cells() if cell.is_alone)]:
            for cell, answer in zip(batch, self.answers(batch), strict=True):
                part, count = self.unanswered(cell, answer) if isinstance(answer, Broken) else answer
                parts.append(part)
                compared += count
        return Evidence(compared, parts=parts)

    def judged(self, cells: Sequence[Cell], target: str = "") -> list[tuple[Part, int]]:
        """Each cell's verdict, and how many values it rests on."""
        plans = list(map(self.plan, cells))
        answers = evaluate_cells(list(map(_request, plans)), target, self.case.options)
        return [
            (plan.judge(_narrowed(got)), len(plan.rows) * _room(plan))
            for plan, got in zip(plans, answers, strict=True)
        ]

    def unanswered(self, cell: Cell, broken: Broken) -> tuple[Part, int]:
        """A crash is never a refusal."""
        return Part(cell.name, broken.message) if broken.is_crash else self.plan(cell).judge(
            broken.message
        ), 1

    def script(self, data: str | None) -> Script:
        plans, remark = self.plans_to_export(data)
        target = '""' if self.on_host else "TARGET"
        evaluate = f"evaluate_cells([(source, operands, room)], {target}, {self.case.options!r})[0]"
        return Script(
            title=f"{data or self.case.id} is wrong {'on the host' if self.on_host else 'in a kernel'}",
            remarks=["Control: an Int32 is loaded and stored.", remark],
            helpers=[
                evaluate_cells,
                cell_fault,
                *([] if self.on_host else [compile_kernel, launch_idle, card_and_target]),
            ],
            constants=[
                *([] if self.on_host else ["CARD, TARGET = card_and_target()"]),
                "nan, inf = math.nan, math.inf",
                "CELLS = [  # the source, the operands a, b and c, the right result, its size, its slack",
                *map(_cell_source, plans),
                "]",
            ],
            control=[
                *([] if self.on_host else gpu_control(self.case.needs)),
                *api_control(self.case),
                'seven = Given("run-time", "Int32", None, [7])',
                f'assert evaluate_cells([("a", [seven], 1)], {target}) == [seven]',
            ],
            subject=[
                "for source, operands, right, room, slack in CELLS:",
                f"    if fault := cell_fault(operands, {evaluate}, right, slack):",
                '        fault = f"{source} of {[x.dtype for x in operands]}: {fault}"',
                "        break",
            ],
            gpu="none" if self.on_host else self.case.needs,
        )

    def plans_to_export(self, data: str | None) -> tuple[list[Plan], str]:
        if data is not None:
            if not (chosen := [cell for cell in self.cells() if cell.name == data]):
                raise UnableError(
                    f"{self.case.id} has no cell {data!r}: its first is {self.cells()[0].name!r}"
                )
            return [self.plan(chosen[0])], "It holds every row of one cell."
        plans = [plan for plan in map(self.plan, self.cells()) if not plan.bugs and not plan.cell.refusal]
        most = max(ROWS_A_SCRIPT // len(plans), 2)
        thinned = [replace(plan, rows=plan.rows[:: len(plan.rows) // most + 1]) for plan in plans]
        return (
            thinned,
            "It holds some rows of each cell that meets no known bug; --data gives one cell whole.",
        )


class OnHost(CellsCheck):
    depth = "host"

    def answers(self, cells: Sequence[Cell]) -> list[Any]:
        return answers_apart(self.judged, cells)


class InKernel(CellsCheck):
    depth = "run"

    def answers(self, cells: Sequence[Cell]) -> list[Any]:
        target = spelled_target(machine().target_for(self.case.needs))
        return answers_by_halving(partial(self.judged, target=target), cells)


def _room(plan: Plan) -> int:
    return size(plan.right.shape) if plan.right else 1


def _request(plan: Plan) -> tuple[str, list[Given], int]:
    return plan.cell.source, plan.operands, _room(plan)


def _narrowed(got: Given | str) -> Given | str:
    """A folded float is a double until it meets run-time code."""
    if isinstance(got, str) or got.form != "constant" or "Float" not in got.dtype or got.dtype not in TYPES:
        return got
    return got._replace(rows=[x if isinstance(x, str) else TYPES[got.dtype].convert(x) for x in got.rows])


def _cell_source(plan: Plan) -> str:
    def text(given: Given | None) -> str:
        return f"Given{tuple(given._replace(rows=list(given.rows)))}" if given else "None"

    operands = ", ".join(map(text, plan.operands))
    line = f"({plan.cell.source!r}, [{operands}], {text(plan.right)}, {_room(plan)}, {plan.slack}),"
    return line
