"""A case is one function's rows of one table. Its checks take their answers from the table's one compile."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from cutecheck.base.errors import UnableError
from cutecheck.cases.intrinsics.availability import lack, names_used
from cutecheck.cases.intrinsics.batch import Batch, batch_of, kernel_of, specs_of
from cutecheck.cases.intrinsics.row import WALKED_THREADS, Routine, Row, Table
from cutecheck.cases.intrinsics.tables import TABLES
from cutecheck.check.case import Case
from cutecheck.check.claim import Check, Evidence, NotTriedError, Part
from cutecheck.check.kinds.values import gpu_control, launchable, standing_in
from cutecheck.check.parts import Broken
from cutecheck.check.script import COMPILE_CONTROL, Script, compile_only
from cutecheck.check.workbench import Workbench
from cutecheck.host.dsl import spelled_target
from cutecheck.host.gpu import machine
from cutecheck.standalone.controls import card_and_target, launch_idle
from cutecheck.standalone.ptx_program import read_program
from cutecheck.standalone.ptx_routine import routine_fault
from cutecheck.standalone.ptx_walk import call_fault
from cutecheck.standalone.records import launch_fault
from cutecheck.standalone.tensors import compile_kernel

COMPILE = "compile_kernel(KERNEL, OPERANDS, TARGET, tempfile.mkdtemp())"
NAMED_FAULTS = 'fault = "; ".join(f"{x.source}: {own}" for x, own in zip(KERNEL.calls, faults) if own)'
SPECIAL_VALUES = "inf, nan = math.inf, math.nan"
TRIALS_REMARK = (
    "TRIALS has each thread's inputs, and its right results: a value, two bounds, or None for any."
)


@dataclass(frozen=True)
class IntrinsicCase(Case):
    table_name: str
    function: str
    requirement: str

    @property
    def id(self) -> str:
        return f"{self.table_name}-{self.function}" + (f"-{self.needs}" if self.needs != "sm_80" else "")

    @property
    def instruction(self) -> str:
        return f"intrinsics: {self.table_name}"

    @property
    def needs(self) -> str:
        return self.requirement

    @property
    def target(self) -> str:
        return self.table.target or machine().target_for(self.needs)

    @property
    def table(self) -> Table:
        return TABLES[self.table_name]

    @property
    def rows(self) -> list[Row]:
        return [row for row in self.table.rows if (row.function, row.needs) == (self.function, self.needs)]

    def checks(self) -> Sequence[Check]:
        checks = (CallPtxCheck(self), CallValuesCheck(self))
        return [check for check in checks if check.rows()]


@dataclass(frozen=True)
class RowsCheck(Check):
    """Each row is a part."""

    case: IntrinsicCase

    @abstractmethod
    def rows(self) -> list[Row]: ...

    @abstractmethod
    def fault(self, batch: Batch, row: Row) -> str | None: ...

    def attempt(self, workbench: Workbench) -> Evidence:
        case, rows = self.case, [row for row in self.rows() if not lack(row)]
        untried = sorted({f"this release has no {lack(row)}" for row in self.rows() if lack(row)})
        if not rows:
            raise NotTriedError(untried[0])
        faults: dict[Row, str | None] = {}
        for row in rows:
            batch = batch_of(case.table, row, case.target, workbench.cache)
            if isinstance(batch, Broken):
                faults[row] = batch.message
            else:
                workbench.built.setdefault(case.id, batch.built)
                faults[row] = self.fault(batch, row)
        untried += [f"the PTX of {row.name} can't be followed" for row in rows if faults[row] is None]
        parts = [Part(row.name, fault, row.bugs) for row in rows if (fault := faults[row]) is not None]
        if not parts:
            raise NotTriedError(untried[-1])
        each = case.table.launch.threads if self.depth == "run" else 1
        return Evidence(each * len(parts), [f"a part was not run: {reason}" for reason in untried], parts)

    def held(self, data: str | None) -> list[Row]:
        """The rows of a script. Where the check has others, one with a known bug comes only by name."""
        if data is None:
            rows = [row for row in self.rows() if not lack(row)] or self.rows()
            return [row for row in rows if not row.bugs] or rows
        if rows := [row for row in self.rows() if row.name == data]:
            return rows
        names = "; ".join(row.name for row in self.rows())
        raise UnableError(f"{self.case.id} has no part named {data!r}: it has {names}")

    def operands_source(self, rows: Sequence[Row]) -> str:
        return f"OPERANDS = {specs_of(self.case.table, rows)!r}"


@dataclass(frozen=True)
class CallPtxCheck(RowsCheck):
    depth = "compile"

    def rows(self) -> list[Row]:
        return self.case.rows

    def fault(self, batch: Batch, row: Row) -> str | None:
        return batch.ptx_fault(row)

    def script(self, data: str | None) -> Script:
        rows, target = self.held(data), spelled_target(self.case.target)
        judged = [self._judging(row, number) for number, row in enumerate(rows)]
        return Script(
            title=f"the PTX of {self.case.function} is not what was asked for",
            remarks=[
                "Control: an empty kernel compiles.",
                "The right PTX leaves its results in x0, x1 and so on.",
            ],
            kernel=kernel_of(self.case.table, rows),
            helpers=[compile_kernel, launch_idle, read_program, call_fault, routine_fault],
            constants=[f"TARGET = {target!r}", self.operands_source(rows), SPECIAL_VALUES],
            control=[*_names_control(rows), COMPILE_CONTROL],
            subject=[
                f"program = read_program({COMPILE}[1])",
                "faults = [",
                *judged,
                "]",
                "if faults.count(None) == len(faults):",
                '    sys.exit(report("CANNOT TELL: the PTX could not be followed"))',
                NAMED_FAULTS,
            ],
            settings=compile_only(target),
        )

    def _judging(self, row: Row, number: int) -> str:
        launch = self.case.table.launch
        if isinstance(row.ptx, Routine):
            threads = _listed(row.trial(launch, WALKED_THREADS))
            return f"routine_fault(program, {number}, KERNEL.calls[{number}], {row.ptx.lacks!r}, {threads}),"
        threads = _listed(row.walked_threads(launch))
        return f"call_fault(program, {number}, {row.call.gives!r}, {row.forms!r}, {threads}),"


@dataclass(frozen=True)
class CallValuesCheck(RowsCheck):
    depth = "run"

    def rows(self) -> list[Row]:
        return [row for row in self.case.rows if row.right]

    def fault(self, batch: Batch, row: Row) -> str | None:
        return batch.run_fault(row)

    def script(self, data: str | None) -> Script:
        rows = self.held(data)
        trials = [_listed(row.trial(self.case.table.launch)) for row in rows]
        script = Script(
            title=f"{self.case.function} gives wrong values",
            remarks=[TRIALS_REMARK, "Control: an empty kernel launches."],
            kernel=kernel_of(self.case.table, rows),
            helpers=[compile_kernel, launch_idle, card_and_target, launch_fault],
            constants=[
                "CARD, TARGET = card_and_target()",
                self.operands_source(rows),
                SPECIAL_VALUES,
                f"TRIALS = [{', '.join(trials)}]",
            ],
            control=[*gpu_control(self.case.needs), *_names_control(rows)],
            subject=[
                f"function = {launchable(COMPILE)}",
                "faults = [launch_fault(function, KERNEL.calls, *trial) for trial in enumerate(TRIALS)]",
                NAMED_FAULTS,
            ],
            gpu=self.case.needs,
        )
        return standing_in(script)


def _listed(threads: Sequence[object]) -> str:
    return "".join(["[\n", *(f"    {thread!r},\n" for thread in threads), "]"])


def _names_control(rows: Sequence[Row]) -> list[str]:
    return [
        f"pkgutil.resolve_name({name!r})" for name in sorted({x for row in rows for x in names_used(row)})
    ]
