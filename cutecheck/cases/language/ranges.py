"""Which bounds of a `range` have a right answer, and which known bug they meet."""

from functools import reduce

from cutecheck.cases.language.program import REFUSED, WRONG
from cutecheck.check.claim import ExpectedBug
from cutecheck.oracle.scalars.types import INT32, TYPES, Type, literal_type, promoted

Bound = Type | int  # a run-time value of that type, or a constant
Triple = tuple[int, int, int]

UNSIGNED = ExpectedBug("range_unsigned_bound_taken_as_signed", WRONG)
NARROW = ExpectedBug("range_down_narrow_bounds_wrap", WRONG)
OVERFLOW = ExpectedBug("range_index_overflows_past_stop", WRONG)
STEP = ExpectedBug("range_run_time_step_refused", REFUSED + ".*(`unknown`|conditional expression)")


def bug_met(bounds: tuple[Bound, Bound, Bound], triple: Triple) -> ExpectedBug | None:
    start, stop, step = triple
    for dtype, number in zip(map(_type, bounds), triple, strict=True):
        if not dtype.signed and number > dtype.largest // 2:
            return UNSIGNED
    pair = _common(*bounds[:2])
    is_narrow = step < 0 and start > stop and pair.width < _common(*bounds).width
    return NARROW if is_narrow and not all(_admits(pair, x) for x in (start, stop, start + stop)) else None


def is_step_refused(start: Bound, stop: Bound, step: Bound) -> bool:
    return isinstance(step, Type) and {_type(start), _type(stop)} != {INT32}


def refusable_on(*bounds: Bound) -> str:
    """Before 4.6 a bound must have 32 bits, and the error says so."""
    return "<4.6" if any(_type(bound).width != 32 for bound in bounds) else ""


def is_fit(bounds: tuple[Bound, Bound, Bound], triple: Triple) -> bool:
    """Promotion changes no run-time bound and no index, and no known bug keeps the loop from ending."""
    common = _common(*bounds)
    variable = [number for number, bound in zip(triple, bounds, strict=True) if isinstance(bound, Type)]
    numbers = [*variable, *range(*triple)[:1], *range(*triple)[-1:]]
    is_kept = all(map(_admits, bounds, triple)) and all(_admits(common, number) for number in numbers)
    return is_kept and ends_soon(bounds, triple)


def ends_soon(bounds: tuple[Bound, Bound, Bound], triple: Triple) -> bool:
    start, stop, step = (
        TYPES[f"Int{_type(x).width}"].convert(n) for x, n in zip(bounds, triple, strict=True)
    )
    low, high = (start, stop) if step > 0 else (stop, start)  # as the DSL takes them
    overflows = low < high and high + (low - high) % abs(step) >= 2 ** (_common(*bounds).width - 1)
    return not overflows and high - low < 2**17


def _type(bound: Bound) -> Type:
    return literal_type(bound) if isinstance(bound, int) else bound


def _admits(bound: Bound, number: int) -> bool:
    return bound == number if isinstance(bound, int) else bound.lowest <= number <= bound.largest


def _common(*bounds: Bound) -> Type:
    return reduce(promoted, map(_type, bounds))
