"""A `for` loop's bounds and step: of each type and sign, constant or not, up to the type's limits."""

from collections.abc import Iterator
from functools import reduce
from itertools import product
from typing import Any
from zlib import crc32

from cutecheck.cases.language.program import REFUSED, WRONG, Program, jitted
from cutecheck.check.claim import ExpectedBug
from cutecheck.oracle.programs import Row
from cutecheck.oracle.scalars.types import INT32, INT64, INTEGERS, TYPES, Type, literal_type, promoted

Bound = Type | int  # a run-time value of that type, or a constant
Triple = tuple[int, int, int]

STEPS = (1, 2, 3, 32, -1, -2, -3, -32)
HINTS = ("unroll=1", "unroll=2", "unroll=3", "unroll=8", "unroll_full=True")
SPANS = (0, 1, 2, 6, 7, 37, 130, -1, -6)  # from start to stop, in the step's direction
MOST_ROWS = 32

UNSIGNED = ExpectedBug("range_unsigned_bound_taken_as_signed", WRONG)
NARROW = ExpectedBug("range_down_narrow_bounds_wrap", WRONG)
OVERFLOW = ExpectedBug("range_index_overflows_past_stop", WRONG)
STEP = ExpectedBug("range_run_time_step_refused", REFUSED + ".*(`unknown`|conditional expression)")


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
    """The step after the last leaves the type. It is so long that a loop which wraps still ends soon."""
    for dtype, step in product((INT32, INT64), (0.7, -0.7)):
        ends = (0, int(dtype.largest * 0.93))[:: 1 if step > 0 else -1]
        name, source = _loop(dtype, dtype, int(dtype.largest * step))
        yield Program(name, source, (ends,), _refusable_on(dtype), (OVERFLOW,))


def loops(start: Bound, stop: Bound, step: Bound, **spelling: Any) -> Iterator[Program]:
    """One loop. The rows that meet a known bug make a program of their own, so that it hides no other."""
    bounds = start, stop, step
    name, source = _loop(*bounds, **spelling)
    groups: dict[ExpectedBug | None, list[Row]] = {}
    for triple in _triples(*bounds):
        row = tuple(number for number, bound in zip(triple, bounds, strict=True) if isinstance(bound, Type))
        groups.setdefault(None if "constexpr" in name else _bug_met(bounds, triple), []).append(row)
    if isinstance(step, Type) and {_type(start), _type(stop)} != {INT32}:
        groups = {STEP: groups[None]}
    for bug, rows in groups.items():
        spread = tuple(sorted(rows, key=lambda row: crc32(repr(row).encode()))[:MOST_ROWS])
        suffix, bugs = (f".{bug.name}", (bug,)) if bug else ("", ())
        yield Program(name + suffix, source, spread, _refusable_on(*bounds), bugs)


def _refusable_on(*bounds: Bound) -> str:
    """Before 4.6 a bound must have 32 bits, and the error says so."""
    return "<4.6" if any(_type(bound).width != 32 for bound in bounds) else ""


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
    return [triple for triple in dict.fromkeys(found) if _is_fit((start, stop, step), triple)]


def _is_fit(bounds: tuple[Bound, Bound, Bound], triple: Triple) -> bool:
    """Promotion changes no run-time bound and no index, and no known bug keeps the loop from ending."""
    common = _common(*bounds)
    variable = [number for number, bound in zip(triple, bounds, strict=True) if isinstance(bound, Type)]
    numbers = [*variable, *range(*triple)[:1], *range(*triple)[-1:]]
    if not all(map(_admits, bounds, triple)) or not all(_admits(common, number) for number in numbers):
        return False
    start, stop, step = (
        TYPES[f"Int{_type(x).width}"].convert(n) for x, n in zip(bounds, triple, strict=True)
    )
    low, high = (start, stop) if step > 0 else (stop, start)  # as the DSL takes them
    overflows = low < high and high + (low - high) % abs(step) >= 2 ** (common.width - 1)
    return not overflows and high - low < 2**17


def _landmarks(bound: Bound) -> tuple[float, ...]:
    return (bound,) if isinstance(bound, int) else (bound.lowest, bound.largest // 2 + 1, bound.largest)


def _admits(bound: Bound, number: int) -> bool:
    return bound == number if isinstance(bound, int) else bound.lowest <= number <= bound.largest


def _type(bound: Bound) -> Type:
    return literal_type(bound) if isinstance(bound, int) else bound


def _common(*bounds: Bound) -> Type:
    return reduce(promoted, map(_type, bounds))


def _bug_met(bounds: tuple[Bound, Bound, Bound], triple: Triple) -> ExpectedBug | None:
    start, stop, step = triple
    for dtype, number in zip(map(_type, bounds), triple, strict=True):
        if not dtype.signed and number > dtype.largest // 2:
            return UNSIGNED
    pair = _common(*bounds[:2])
    is_narrow = step < 0 and start > stop and pair.width < _common(*bounds).width
    return NARROW if is_narrow and not all(_admits(pair, x) for x in (start, stop, start + stop)) else None
