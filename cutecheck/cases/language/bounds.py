"""A `for` loop's bounds and step: of each type and sign, constant or not, up to the type's limits."""

from collections.abc import Iterator
from itertools import product
from typing import Any
from zlib import crc32

from cutecheck.cases.language.program import Program, jitted
from cutecheck.cases.language.ranges import (
    OVERFLOW,
    STEP,
    Bound,
    Triple,
    bug_met,
    is_fit,
    is_step_refused,
    refusable_on,
)
from cutecheck.check.claim import ExpectedBug
from cutecheck.oracle.programs import Row
from cutecheck.oracle.scalars.types import INT32, INT64, INTEGERS, Type

STEPS = (1, 2, 3, 32, -1, -2, -3, -32)
HINTS = ("unroll=1", "unroll=2", "unroll=3", "unroll=8", "unroll_full=True")
SPANS = (0, 1, 2, 6, 7, 37, 130, -1, -6)  # from start to stop, in the step's direction
MOST_ROWS = 32


def bounds_of_type(dtype: Type) -> Iterator[Program]:
    yield from loops(0, dtype, 1, written=slice(1, 2))
    yield from loops(dtype, dtype, 1, written=slice(2))
    for step in (3, -1, -3, dtype):
        yield from loops(dtype, dtype, step)
    yield from loops(dtype, -1, -1)
    yield from loops(0, dtype, dtype)
    if dtype is not INT32:
        yield from loops(INT32, INT32, dtype)


def mixed_bounds(start: Type) -> Iterator[Program]:
    for stop, step in product(INTEGERS, (2, -2)):
        if stop is not start:
            yield from loops(start, stop, step)


def constant_bounds() -> Iterator[Program]:
    triples = [(0, 0, 1), (0, 1, 1), (3, 2, 1), (-4, 9, 3), (9, -4, -3), (9, 0, -3), (2, 3, -1), (0, 1, 5)]
    triples += [(2**31 - 4, 2**31 - 1, 1), (2**31 - 2, 2**31 + 2, 1), (-(2**31) + 3, -(2**31), -1)]
    for triple, function in product(triples, ("range", "cutlass.range", "cutlass.range_constexpr")):
        yield from loops(*triple, function=function)
    for step in STEPS:
        yield from loops(INT32, 40, step)
        yield from loops(5, INT32, step)
    yield from loops(7, -9, INT32)


def hinted_bounds() -> Iterator[Program]:
    """Unrolling must leave the trips as they are, whether or not it divides their number."""
    shapes: list[tuple[Bound, Bound, Bound]] = [
        (0, INT32, 1),
        (INT32, INT32, 3),
        (INT32, INT32, -2),
        (1, 12, 1),
    ]
    for hint, bounds in product(HINTS, shapes):
        yield from loops(*bounds, function="cutlass.range", hint=hint)
    yield from loops(INT32, INT32, INT32, function="cutlass.range", hint="unroll=4")


def index_arithmetic() -> Iterator[Program]:
    """The compiler may infer what divides an index, and what its range is."""
    for start, step in product(("n", "n & 31", "4 * n"), (1, 3, 4, 6, 24, 32, 96)):
        source = jitted(
            "n: Int32",
            "remainders, quotients, low = Int32(0), Int32(0), Int32(0)",
            f"for i in range({start}, {5 * step + 40}, {step}):",
            f"    remainders = remainders * 31 + i % 2 + i % 3 * 2 + i % 8 * 6 + i % {step} + i % {2 * step}",
            f"    quotients = quotients * 31 + i // 4 + i // {step}",
            "    low += Int32(i < 32)",
            "return remainders, quotients, low",
        )
        yield Program(
            f"from_{start.replace(' ', '')}_by_{step}", source, tuple((n,) for n in range(0, 40, 3))
        )


def overflowing_steps() -> Iterator[Program]:
    """The step after the last leaves the type. It is so long that the host's loop still ends."""
    for dtype, step in product((INT32, INT64), (0.7, -0.7)):
        ends = (0, int(dtype.largest * 0.93))[:: 1 if step > 0 else -1]
        name, source = _loop(dtype, dtype, int(dtype.largest * step))
        yield Program(name, source, (ends,), refusable_on(dtype), (OVERFLOW,))


def loops(start: Bound, stop: Bound, step: Bound, **spelling: Any) -> Iterator[Program]:
    """One loop. The rows that meet a known bug make a program of their own, so that it hides no other."""
    bounds = start, stop, step
    name, source = _loop(*bounds, **spelling)
    groups: dict[ExpectedBug | None, list[Row]] = {}
    for triple in _triples(*bounds):
        row = tuple(number for number, bound in zip(triple, bounds, strict=True) if isinstance(bound, Type))
        groups.setdefault(None if "constexpr" in name else bug_met(bounds, triple), []).append(row)
    if is_step_refused(*bounds):
        groups = {STEP: groups[None]}
    for bug, rows in groups.items():
        spread = tuple(sorted(rows, key=lambda row: crc32(repr(row).encode()))[:MOST_ROWS])
        suffix, bugs = (f".{bug.name}", (bug,)) if bug else ("", ())
        yield Program(name + suffix, source, spread, refusable_on(*bounds), bugs)


def _loop(
    start: Bound, stop: Bound, step: Bound, function: str = "range", hint: str = "", written: slice = slice(3)
) -> tuple[str, str]:
    """Its name and its source."""
    bounds = list({"start": start, "stop": stop, "step": step}.items())
    arguments = [key if isinstance(bound, Type) else str(bound) for key, bound in bounds[written]]
    hints = [hint] if hint else []
    source = jitted(
        ", ".join(f"{key}: {bound}" for key, bound in bounds if isinstance(bound, Type)),
        "trips, positive, trace = Int32(0), Int64(0), Int64(0)",
        f"for i in {function}({', '.join(arguments + hints)}):",
        "    trips, positive, trace = trips + 1, positive + Int64(i > 0), trace * 31 + Int64(i)",
        "return trips, positive, trace",
    )
    return f"{function}({','.join([str(bound) for _, bound in bounds[written]] + hints)})", source


def _triples(start: Bound, stop: Bound, step: Bound) -> list[Triple]:
    """Short loops that begin or end at each landmark."""
    marks = [0, -3, 5, *(int(mark) for bound in (start, stop) for mark in _landmarks(bound))]
    found = []
    for by, span, mark in product([step] if isinstance(step, int) else (1, 2, 3, -1, -3), SPANS, marks):
        length = span if by > 0 else -span
        found += [(mark, mark + length, by), (mark - length, mark, by)]
    if isinstance(start, int) and isinstance(stop, int):
        found = [(start, stop, by) for _, _, by in found]
    return [triple for triple in dict.fromkeys(found) if is_fit((start, stop, step), triple)]


def _landmarks(bound: Bound) -> tuple[float, ...]:
    return (bound,) if isinstance(bound, int) else (bound.lowest, bound.largest // 2 + 1, bound.largest)
