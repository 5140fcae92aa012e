"""A cell: one expression on operands of given types and forms. Its rows, its right results, its verdict."""

import itertools
import random
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from cutecheck.base.targets import Capability
from cutecheck.cases.arithmetic.flaws import CAUSES, CRASHES, HOST, UNDO_EACH_OTHER, Flawed, RefusalError
from cutecheck.check.claim import ExpectedBug, Part
from cutecheck.oracle.scalars.columns import Column
from cutecheck.oracle.scalars.edges import edges
from cutecheck.oracle.scalars.operators import Division
from cutecheck.oracle.scalars.reading import meaning
from cutecheck.oracle.scalars.shapes import size
from cutecheck.oracle.scalars.types import TYPES, Number, Type
from cutecheck.standalone.cells import KNOWN_WHILE_TRACING, Given, cell_fault, rows_by_constants

Row = tuple[Any, ...]
DRAWN_ROWS = 12
POWER_ULPS = 4  # CUDA's bound for powf, which is the loosest
SMALLEST_NORMAL = 2.0**-126  # of BFloat16


@dataclass(frozen=True)
class Argument:
    dtype: str
    form: str = "run-time"  # or constant, literal, pointed-to or register
    shape: Any = None  # of a TensorSSA
    values: tuple[Number, ...] = ()  # if not the type's edges

    def __str__(self) -> str:
        words = [self.form, self.dtype, str(self.shape or "").replace(" ", "")]
        return " ".join(word for word in words if word not in ("", "run-time"))

    @property
    def type(self) -> Type:
        return TYPES[self.dtype]


@dataclass(frozen=True)
class Cell:
    source: str  # in terms of a, b and c
    arguments: tuple[Argument, ...]
    traces: int | None = None  # the most choices of its constants to try
    is_elementwise: bool = True  # then its rows are every combination; otherwise they are drawn
    is_alone: bool = False  # in its compile, since a known bug would spread to its neighbours
    refusal: str = ""  # "required" or "allowed"

    @property
    def name(self) -> str:
        return f"{self.source} of {', '.join(map(str, self.arguments))}"


@dataclass(frozen=True)
class Plan:
    """A cell with its rows. None of them is undefined, whichever known bugs the DSL has."""

    cell: Cell
    rows: Sequence[Row]
    division: Division
    capability: Capability  # of the target, or HOST

    @cached_property
    def operands(self) -> list[Given]:
        columns = zip(self.cell.arguments, zip(*self.rows, strict=True), strict=True)
        return [Given(x.form, x.dtype, x.shape, column) for x, column in columns]

    def outcome(self, language: Flawed) -> Given | RefusalError:
        named = {}
        for name, x in zip("abc", self.operands, strict=False):
            values = np.array(x.rows, object).reshape(len(self.rows), -1)
            column = Column(TYPES[x.dtype], values, x.shape, x.form in KNOWN_WHILE_TRACING)
            named[name] = language.operand(x.form, column)
        try:
            result = meaning(self.cell.source, named, language)
        except RefusalError as refusal:
            return refusal
        rows = list(map(tuple, result.values.tolist())) if result.shape else result.values[:, 0].tolist()
        return Given("run-time", result.type.name, result.shape, rows)

    @cached_property
    def outcomes(self) -> dict[tuple[str, ...], Given | RefusalError]:
        """For each set of the bugs that it comes near. The empty one's is right."""
        if self.cell.refusal == "required":
            return {}
        outcomes: dict[tuple[str, ...], Given | RefusalError] = {}
        waiting: list[tuple[str, ...]] = [()]
        while waiting:  # one bug may lead to another
            if (some := waiting.pop(0)) not in outcomes:
                outcomes[some] = self.outcome(language := Flawed(self.division, self.capability, some))
                waiting += [tuple(sorted({*some, bug})) for bug in sorted(language.met)]
        return outcomes

    @property
    def right(self) -> Any:
        return self.outcomes.get(())

    @property
    def room(self) -> int:
        return size(self.right.shape) if self.right else 1

    @property
    def slack(self) -> float:
        if not self.right or not re.search(r"\*\*|pow", self.cell.source):
            return 0
        precision = TYPES[self.right.dtype].precision
        return POWER_ULPS * 2.0 ** (1 - precision) if precision else 0

    @cached_property
    def bugs(self) -> list[str]:
        """Those that must show."""
        single = {some[0]: outcome for some, outcome in self.outcomes.items() if len(some) == 1}
        return [bug for bug, outcome in single.items() if not self.is_like(self.right, outcome)]

    def is_like(self, got: Given | str, outcome: Given | RefusalError) -> bool:
        if isinstance(outcome, RefusalError):
            return isinstance(got, str) and bool(re.search(str(outcome), got))
        return not cell_fault(self.operands, got, outcome, self.slack)

    def judge(self, got: Given | str) -> Part:
        if isinstance(got, str) and self.cell.refusal == "allowed":
            return Part(self.cell.name)
        causes: Sequence[str] = ()
        if fault := cell_fault(self.operands, got, self.right, self.slack):
            causes = next((some for some, outcome in self.outcomes.items() if self.is_like(got, outcome)), ())
            fault += "".join(f", as if {CAUSES[bug]}" for bug in causes)
        expected = sorted({*self.bugs, *CRASHES.intersection(causes)})  # another bug may lead to a crash
        if any(UNDO_EACH_OTHER.issubset(some) for some in self.outcomes):
            expected = sorted(set(expected) - UNDO_EACH_OTHER | UNDO_EACH_OTHER.intersection(causes))
        return Part(self.cell.name, fault, [ExpectedBug(bug, re.escape(CAUSES[bug])) for bug in expected])


def planned(cell: Cell, division: Division, capability: Capability) -> Plan:
    pools = [_pool(x, cell) for x in cell.arguments]
    if not cell.is_elementwise:
        columns = map(_drawn, cell.arguments, pools, "abc")
        return _sifted(Plan(cell, list(zip(*columns, strict=True)), division, capability))
    scalars = replace(cell, arguments=tuple(replace(x, shape=None) for x in cell.arguments))
    plan = _sifted(Plan(scalars, list(itertools.product(*pools)), division, capability))
    if plan.rows and cell.traces and len(groups := rows_by_constants(plan.operands)) > cell.traces:
        is_folded = all(x.form in KNOWN_WHILE_TRACING for x in cell.arguments) and len(pools) > 1
        chosen = random.Random(cell.name).sample(groups, cell.traces) if is_folded else groups[: cell.traces]
        plan = Plan(scalars, [plan.rows[row] for group in chosen for row in group], division, capability)
    return plan if scalars == cell else Plan(cell, _in_lanes(cell.arguments, plan.rows), division, capability)


def _pool(argument: Argument, cell: Cell) -> Sequence[Number]:
    values = argument.values or edges(argument.type)
    is_emitted = "bitcast" in cell.source or any(x.form not in KNOWN_WHILE_TRACING for x in cell.arguments)
    if argument.form in KNOWN_WHILE_TRACING and is_emitted and not cell.is_alone:
        return [x for x in values if repr(x) != "-0.0"]  # see zero_constants_share_sign
    return values


def _drawn(argument: Argument, pool: Sequence[Number], name: str) -> list[Any]:
    """Cells draw alike, so that they share their loads."""
    chance = random.Random(f"{name} {argument}")
    rows = [chance.choices(pool, k=size(argument.shape)) for _ in range(DRAWN_ROWS)]
    return [tuple(row) if argument.shape else row[0] for row in rows]


def _sifted(plan: Plan) -> Plan:
    """Without the rows that have no one right result."""
    results = [outcome for outcome in plan.outcomes.values() if isinstance(outcome, Given)]
    unfit = {row for result in results for row in _rows_where(result, lambda x: x is None)}
    if plan.capability == HOST and "BFloat16" in plan.cell.name:  # some CPUs flush its subnormals
        for given in [*plan.operands, *results]:
            unfit |= _rows_where(given, lambda x: isinstance(x, float) and 0 < abs(x) <= SMALLEST_NORMAL)
        if "//" in plan.cell.source:  # the quotient before it is floored would be one
            unfit |= _rows_where(plan.operands[1], lambda x: x == TYPES["BFloat16"].largest)
    if plan.slack:  # a relative bound says nothing at the ends of the range
        for result in results:
            largest = TYPES[result.dtype].largest
            unfit |= _rows_where(result, lambda x, top=largest: x and not 8 / top < abs(x) < top / 2)
    return replace(plan, rows=[row for at, row in enumerate(plan.rows) if at not in unfit]) if unfit else plan


def _rows_where(given: Given, holds: Any) -> set[int]:
    return {at for at, row in enumerate(given.rows) if (any(map(holds, row)) if given.shape else holds(row))}


def _in_lanes(arguments: Sequence[Argument], rows: Collection[Row]) -> list[Row]:
    """Rows of scalars that agree in the scalar arguments become the elements of one row of tensors."""
    lanes = max(size(x.shape) for x in arguments)
    groups: dict[str, list[Row]] = {}
    for row in rows:
        scalars = [value for x, value in zip(arguments, row, strict=True) if not x.shape]
        groups.setdefault(repr(scalars), []).append(row)
    packed = []
    for group in groups.values():
        for start in range(0, len(group), lanes):
            columns = zip(*(group[(start + lane) % len(group)] for lane in range(lanes)), strict=True)
            packed.append(
                tuple(column if x.shape else column[0] for x, column in zip(arguments, columns, strict=True))
            )
    return packed
