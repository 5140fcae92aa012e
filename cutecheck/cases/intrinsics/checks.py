"""A case is one function's rows of one table. Its checks take their answers from the table's one compile."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from cutecheck.base.errors import UnableError
from cutecheck.cases.intrinsics.availability import lack, names_used
from cutecheck.cases.intrinsics.batch import Batch, Faults, batch_of, kernel_of, records_spec
from cutecheck.cases.intrinsics.row import WALKED_THREADS, Routine, Row, Table
from cutecheck.cases.intrinsics.tables import TABLES
from cutecheck.check.case import Case
from cutecheck.check.claim import Check, Evidence, NotTriedError, Part
from cutecheck.check.kinds.values import gpu_control
from cutecheck.check.script import COMPILE_CONTROL, Script, compile_only
from cutecheck.check.workbench import Workbench
from cutecheck.host.dsl import spelled_target
from cutecheck.host.gpu import machine
from cutecheck.standalone.controls import card_and_target, launch_idle
from cutecheck.standalone.ptx_program import read_program
from cutecheck.standalone.ptx_routine import routine_fault
from cutecheck.standalone.ptx_walk import call_fault
from cutecheck.standalone.records import calls_faults
from cutecheck.standalone.tensors import compile_kernel

COMPILE = "compile_kernel(KERNEL, [RECORDS], TARGET, tempfile.mkdtemp())"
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
    def faults(self, batch: Batch) -> Faults: ...

    def attempt(self, workbench: Workbench) -> Evidence:
        case, rows = self.case, [row for row in self.rows() if not lack(row)]
        untried = sorted({f"this release has no {lack(row)}" for row in self.rows() if lack(row)})
        if not rows:
            raise NotTriedError(untried[0])
        batch = batch_of(case.table, case.needs, case.target, workbench.cache)
        faults = self.faults(batch)
        if rows[0] in batch.built:
            workbench.built[case.id] = batch.built[rows[0]]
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

    def records_source(self, rows: Sequence[Row]) -> str:
        return f"RECORDS = {records_spec(len(rows), self.case.table.launch.threads)!r}"


@dataclass(frozen=True)
class CallPtxCheck(RowsCheck):
    depth = "compile"

    def rows(self) -> list[Row]:
        return self.case.rows

    def faults(self, batch: Batch) -> Faults:
        return batch.ptx_faults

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
            constants=[f"TARGET = {target!r}", self.records_source(rows), SPECIAL_VALUES],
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

    def faults(self, batch: Batch) -> Faults:
        return batch.run_faults

    def script(self, data: str | None) -> Script:
        rows = self.held(data)
        trials = [_listed(row.trial(self.case.table.launch)) for row in rows]
        return Script(
            title=f"{self.case.function} gives wrong values",
            remarks=[TRIALS_REMARK, "Control: an empty kernel launches."],
            kernel=kernel_of(self.case.table, rows),
            helpers=[compile_kernel, launch_idle, card_and_target, calls_faults],
            constants=[
                "CARD, TARGET = card_and_target()",
                self.records_source(rows),
                SPECIAL_VALUES,
                f"TRIALS = [{', '.join(trials)}]",
            ],
            control=[*gpu_control(self.case.needs), *_names_control(rows)],
            subject=[f"faults = calls_faults({COMPILE}[0], KERNEL.calls, TRIALS)", NAMED_FAULTS],
            gpu=self.case.needs,
        )


def _listed(threads: Sequence[object]) -> str:
    return "".join(["[\n", *(f"    {thread!r},\n" for thread in threads), "]"])


def _names_control(rows: Sequence[Row]) -> list[str]:
    return [
        f"pkgutil.resolve_name({name!r})" for name in sorted({x for row in rows for x in names_used(row)})
    ]


def _cases_of(table: Table) -> list[IntrinsicCase]:
    groups: dict[tuple[str, str], list[Row]] = {}
    for row in table.rows:
        groups.setdefault((row.function, row.needs), []).append(row)
    return [IntrinsicCase(kernel_of(table, rows), table.name, *group) for group, rows in groups.items()]


INTRINSIC_CASES = [case for table in TABLES.values() for case in _cases_of(table)]


def cases_with(kind: type[Check]) -> list[IntrinsicCase]:
    return [case for case in INTRINSIC_CASES if any(isinstance(check, kind) for check in case.checks())]
