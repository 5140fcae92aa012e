"""Compile and launch a table's rows together, once in a process, and keep each row's fault apart."""

from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass, field
from functools import cached_property, lru_cache

from cutecheck.cases.intrinsics.availability import lack
from cutecheck.cases.intrinsics.row import WALKED_THREADS, Routine, Row, Table
from cutecheck.check.build import Built, build
from cutecheck.check.cache import KernelCache
from cutecheck.check.parts import Broken, answers_by_halving
from cutecheck.standalone.ptx_program import Program, read_program
from cutecheck.standalone.ptx_routine import routine_fault
from cutecheck.standalone.ptx_walk import call_fault
from cutecheck.standalone.records import calls_faults
from cutecheck.standalone.tensors import TensorSpec
from kernels.intrinsics.calls import RECORD_BYTES, Calls

Faults = dict[Row, str | None]  # what is wrong, or nothing, or None where that can't be told


def records_spec(calls: int, threads: int) -> TensorSpec:
    words = RECORD_BYTES // 8
    return TensorSpec("s64", (calls, threads, words), (threads * words, words, 1))


def kernel_of(table: Table, rows: Sequence[Row]) -> Calls:
    return Calls(tuple(row.call for row in rows), *astuple(table.launch))


@dataclass
class Batch:
    table: Table
    rows: Sequence[Row]
    target: str
    cache: KernelCache | None
    built: dict[Row, Built] = field(default_factory=dict)

    @cached_property
    def ptx_faults(self) -> Faults:
        def answer(rows: Sequence[Row]) -> Sequence[str | None]:
            built = self._build(rows)
            self.built |= dict.fromkeys(rows, built)
            program = read_program(built.ptx)
            return [self._ptx_fault(row, program, number) for number, row in enumerate(rows)]

        # Rows that are never launched stay apart, so that the launch can use the others' compile.
        launched = _faults(answer, [row for row in self.rows if row.right])
        return launched | _faults(answer, [row for row in self.rows if not row.right])

    @cached_property
    def run_faults(self) -> Faults:
        def answer(rows: Sequence[Row]) -> Sequence[str | None]:
            trials = [row.trial(self.table.launch) for row in rows]
            return calls_faults(self._build(rows).function, [row.call for row in rows], trials)

        rows = [row for row in self.rows if row.right]
        wrong = {row: self.ptx_faults[row] for row in rows if self.table.waits and self.ptx_faults[row]}
        held_back: Faults = {
            row: f"it was not launched, as it might never end: {fault}" for row, fault in wrong.items()
        }
        return held_back | _faults(answer, [row for row in rows if row not in held_back])

    def _build(self, rows: Sequence[Row]) -> Built:
        spec = records_spec(len(rows), self.table.launch.threads)
        return build(kernel_of(self.table, rows), (spec,), self.target, self.cache)

    def _ptx_fault(self, row: Row, program: Program, number: int) -> str | None:
        launch = self.table.launch
        if isinstance(row.ptx, Routine):
            return routine_fault(program, number, row.call, row.ptx.lacks, row.trial(launch, WALKED_THREADS))
        return call_fault(program, number, row.call.gives, row.forms, row.walked_threads(launch))


@lru_cache(maxsize=64)
def batch_of(table: Table, needs: str, target: str, cache: KernelCache | None) -> Batch:
    return Batch(table, [row for row in table.rows if row.needs == needs and not lack(row)], target, cache)


def _faults(answer: Callable[[Sequence[Row]], Sequence[str | None]], rows: Sequence[Row]) -> Faults:
    """A row with a known bug is tried alone, since it may stop a compile."""
    faults: Faults = {}
    for group in [[row for row in rows if not row.bugs], *([row] for row in rows if row.bugs)]:
        for row, fault in zip(group, answers_by_halving(answer, group), strict=True):
            faults[row] = fault.message if isinstance(fault, Broken) else fault
    return faults
