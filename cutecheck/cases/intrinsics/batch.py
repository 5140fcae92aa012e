"""A table's rows share a compile, which a process makes once. Each row is judged and launched alone."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from functools import cached_property, lru_cache

from cutecheck.cases.intrinsics.availability import lack
from cutecheck.cases.intrinsics.row import WALKED_THREADS, Routine, Row, Table
from cutecheck.check.build import Built, build
from cutecheck.check.cache import KernelCache
from cutecheck.check.parts import Broken, answers_by_halving
from cutecheck.standalone.ptx_program import Program, read_program
from cutecheck.standalone.ptx_routine import routine_fault
from cutecheck.standalone.ptx_walk import call_fault
from cutecheck.standalone.records import launch_fault
from cutecheck.standalone.tensors import TensorSpec
from kernels.intrinsics.calls import RECORD_BYTES, Calls


def kernel_of(table: Table, rows: Sequence[Row]) -> Calls:
    return Calls(tuple(row.call for row in rows), *astuple(table.launch))


def specs_of(table: Table, rows: Sequence[Row]) -> tuple[TensorSpec, TensorSpec]:
    threads, words = table.launch.threads, RECORD_BYTES // 8
    records = TensorSpec("s64", (len(rows), threads, words), (threads * words, words, 1))
    return TensorSpec("s32", (len(rows),), (1,)), records


@dataclass
class Batch:
    """Rows that compiled together."""

    table: Table
    rows: Sequence[Row]
    built: Built

    @cached_property
    def program(self) -> Program:
        return read_program(self.built.ptx)

    def ptx_fault(self, row: Row) -> str | None:
        """What is wrong, or nothing, or None if its PTX can't be followed."""
        launch, number = self.table.launch, self.rows.index(row)
        if isinstance(row.ptx, Routine):
            threads = row.trial(launch, WALKED_THREADS)
            return routine_fault(self.program, number, row.call, row.ptx.lacks, threads)
        return call_fault(self.program, number, row.call.gives, row.forms, row.walked_threads(launch))

    def run_fault(self, row: Row) -> str:
        if self.table.waits and (fault := self.ptx_fault(row)):
            return f"it was not launched, as it might never end: {fault}"
        calls = [other.call for other in self.rows]
        return launch_fault(self.built.function, calls, self.rows.index(row), row.trial(self.table.launch))


def batch_of(table: Table, row: Row, target: str, cache: KernelCache | None) -> Batch | Broken:
    """A row with a known bug is compiled alone, since it may stop a compile."""
    alike = [other for other in table.rows if other.needs == row.needs and not other.bugs and not lack(other)]
    return _compiled(table, (row,) if row.bugs else tuple(alike), target, cache)[row]


@lru_cache(maxsize=128)
def _compiled(
    table: Table, rows: tuple[Row, ...], target: str, cache: KernelCache | None
) -> dict[Row, Batch | Broken]:
    def together(some: Sequence[Row]) -> list[Batch]:
        return [
            Batch(table, some, build(kernel_of(table, some), specs_of(table, some), target, cache))
        ] * len(some)

    return dict(zip(rows, answers_by_halving(together, rows), strict=True))
