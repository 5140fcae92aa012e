"""Tensor programs from a row of picks. The suite picks with fixed seeds, and the hunt with any."""

import contextlib
import math
import random
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from cutecheck.cases.tensors.claims import Claim
from cutecheck.cases.tensors.programs import BITS, BY_VECTOR, MOVES, Program
from cutecheck.check.presence import is_present
from cutecheck.oracle.algebra import IllegalError, Layout, RunTime, run_time
from cutecheck.oracle.views import VIEWS

Pick = Callable[[Sequence[Any]], Any]  # the first item is the simplest

WHOLE_BYTES = [name for name, bits in BITS.items() if bits % 8 == 0]
TYPES = ["Int32", "Float16", "Int8", "Float64", *WHOLE_BYTES]
EXTENTS = (2, 4, 4, 1, 3, 6, 8)
ACCESSES = ("address", *MOVES, "address", "coordinates", "fill")


def draw_program(pick: Pick, last_step: str) -> Program:
    """It raises IllegalError where the picks give no program with a sure meaning."""
    is_recast = last_step == "recast_tensor" or pick([False] * 9 + [True])
    program = Program(pick(TYPES), _layout(pick, is_recast))
    others = [name for name in VIEWS if name != "recast_tensor"]
    names = [pick(others) for _ in range(pick((0, 0, 1, 1, 2, 3)))]
    # A recast needs the compiler to know which mode is contiguous, and at first it does.
    names = ["recast_tensor"] * is_recast + names + [last_step] * (last_step != "recast_tensor")
    for name in names:
        program = replace(program, steps=(*program.steps, (name, *_arguments(pick, name, program))))
    access = pick(ACCESSES)
    program = replace(program, access=access)
    if access not in ("address", "coordinates"):
        writes = access == "fill" or pick((False, False, True))
        program = replace(program, writes=writes, space=pick(("gmem", "gmem", "generic", "rmem")))
    if access in BY_VECTOR and is_present("rows_loaded_as_aligned"):
        program = replace(program, layout=_with_narrow_strides(program.layout))
    if program.may_meet_a_known_bug():
        raise IllegalError("it may meet a known bug")
    return program


def seeded_claims(last_step: str, start: int, stop: int) -> list[Claim]:
    """Always the same ones."""
    pick, claims = random.Random(last_step).choice, dict[str, Claim]()
    while len(claims) < stop:
        with contextlib.suppress(IllegalError):
            claim = draw_program(pick, last_step).claim()
            claims[claim.name] = claim
    return list(claims.values())[start:]


def _layout(pick: Pick, is_recast: bool) -> Layout:
    extents = [pick(EXTENTS) for _ in range(pick((1, 2, 2, 2, 3)))]
    strides, span, waiting = [0] * len(extents), 1, list(range(len(extents)))
    while waiting:
        mode = waiting.pop(pick(range(len(waiting))))
        gap = pick((1, 1, 1, 2, 3, 0))
        strides[mode] = 0 if is_recast and extents[mode] == 1 else span * gap
        span *= extents[mode] * (gap or 1)
    # As for a tensor that is passed in, strides of 0 and 1 stay static.
    hides_extents, hides_strides = pick([(False, False), (False, False), (False, True), (True, True)])
    shape = tuple(_hidden(pick, x, (32,)) if hides_extents else x for x in extents)
    stride = tuple(_hidden(pick, x) if hides_strides and x > 1 and not is_recast else x for x in strides)
    return Layout(shape, stride)


def _with_narrow_strides(layout: Layout) -> Layout:
    strides = (run_time(x, 32, x.divisor) if isinstance(x, RunTime) else x for x in layout.stride)
    return Layout(layout.shape, tuple(strides))


def _hidden(pick: Pick, number: int, widths: Sequence[int] = (32, 64)) -> int:
    """Perhaps left to run time, and perhaps with a divisor for `cute.assume`."""
    width = pick((0, *widths, widths[0]))
    return run_time(number, width, pick((1, 1, math.gcd(number, 16)))) if width else number


def _arguments(pick: Pick, name: str, program: Program) -> list[Any]:
    shape = program.view.shape

    def coordinate(extents: Sequence[int], may_keep: bool) -> tuple[int | None, ...]:
        return tuple(
            None if may_keep and pick((True, False)) else _hidden(pick, pick(range(x))) for x in extents
        )

    def tile() -> tuple[int, ...]:
        return tuple(pick([side for side in range(1, x + 1) if x % side == 0]) for x in shape)

    match name:
        case "index" | "slice_" | "domain_offset":
            return [coordinate(shape, may_keep=name != "domain_offset")]
        case "local_tile":
            sides = tile()
            return [sides, coordinate([x // side for x, side in zip(shape, sides, strict=True)], True)]
        case "local_partition":
            sides, order = tile(), _order(pick, len(shape))
            strides = (math.prod(sides[x] for x in order[: order.index(mode)]) for mode in range(len(shape)))
            return [Layout(sides, tuple(strides)), _hidden(pick, pick(range(math.prod(sides))), (32,))]
        case "composition":
            steps = [pick((1, 2, 3, 0)) for _ in shape]
            most = [-(-x // step) if step else 3 for x, step in zip(shape, steps, strict=True)]
            return [tuple(Layout(1 + pick(range(x)), step) for x, step in zip(most, steps, strict=True))]
        case "group_modes":
            begin = pick(range(len(shape)))
            return [begin, pick(range(begin + 1, len(shape) + 1))]
        case "select":
            return [_order(pick, len(shape))]
        case "recast_tensor":
            return [pick([x for x in TYPES if x != "Boolean" or BITS[program.dtype] == 8])]
    return [tile()] if name.endswith("_divide") else []


def _order(pick: Pick, count: int) -> tuple[int, ...]:
    waiting = list(range(count))
    return tuple(waiting.pop(pick(range(len(waiting)))) for _ in range(count))
