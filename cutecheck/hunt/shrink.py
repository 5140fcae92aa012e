"""Make a failing case simpler, a step at a time, for as long as it still fails."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Any

from cutecheck.hunt.choices import Choices
from cutecheck.hunt.method import Method

AT_ONCE = 8  # candidates in one fork, unless the subject's batches are larger
SHORT_RUN = 6  # runs of choices up to this long are tried at every place

Edit = tuple[int, int, list[int]]  # these numbers replace the row's from one place up to another


@dataclass(frozen=True)
class Drawn:
    case: Any
    row: list[int] = field(default_factory=list)  # the choices that give it


Step = Callable[[], Drawn | None]


def shrink(
    method: Method,
    operation: str,
    start: Drawn,
    first_failing: Callable[[Sequence[Any]], int | None],
    seconds: float,
) -> Any:
    """The simplest case found. `first_failing` says which of some cases, if any, is the first to fail."""
    deadline, best, seen = time.monotonic() + seconds, start, {start.case.id}

    def candidates(steps: Iterable[Step], skipped: int) -> Iterator[tuple[int, Drawn]]:
        for place, step in islice(enumerate(steps), skipped, None):
            if time.monotonic() > deadline:
                return
            if (drawn := step()) and drawn.case.id not in seen:
                seen.add(drawn.case.id)
                yield place, drawn

    def improved(skipped: int) -> tuple[int, Drawn] | None:
        waiting = candidates(_steps(method, operation, best), skipped)
        while some := list(islice(waiting, max(AT_ONCE, method.batch))):
            if (first := first_failing([drawn.case for _, drawn in some])) is not None:
                seen.difference_update(drawn.case.id for _, drawn in some[first + 1 :])
                return some[first]
        return None

    # After a success it goes on from the same step, since those before it have only just failed.
    place = 0
    while found := improved(place) or (improved(0) if place else None):
        place, best = found
    return best.case


def _steps(method: Method, operation: str, drawn: Drawn) -> Iterator[Step]:
    if method.simpler:
        return (partial(Drawn, case) for case in method.simpler(drawn.case))
    return (partial(_redrawn, method, operation, drawn.row, edit) for edit in _edits(drawn.row))


def _redrawn(method: Method, operation: str, row: list[int], edit: Edit) -> Drawn | None:
    start, stop, numbers = edit
    choices = Choices([*row[:start], *numbers, *row[stop:]])
    case = method.legal_draw(choices, operation)
    is_simpler = (len(choices.made), choices.made) < (len(row), row)
    return Drawn(case, choices.made) if case is not None and is_simpler else None


def _edits(row: list[int]) -> Iterator[Edit]:
    """The boldest first: drop or clear long runs, then short ones, then lower single numbers."""
    size = len(row) // 2
    while size > SHORT_RUN:
        for start in range(0, len(row), size):
            # Where an item takes a few choices, only some lengths leave the later items whole.
            yield from ((start, start + size - less, []) for less in range(SHORT_RUN))
            yield start, start + size, [0] * size
        size //= 2
    for size in range(SHORT_RUN, 0, -1):
        yield from ((start, start + size, []) for start in range(len(row) - size + 1))
    for place, number in enumerate(row):
        yield from ((place, place + 1, [number - (number >> bit)]) for bit in range(number.bit_length()))
    for place, number in enumerate(row):
        if 0 < number <= len(row):  # a count that falls leaves the choices of one item over
            yield from ((place, place + 2 + more, [number - 1]) for more in range(3))
