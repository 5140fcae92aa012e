"""Every table of programs, and those of them that the default run tries."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from cutecheck.cases.language import bounds, carried, identifiers
from cutecheck.cases.language.checks import ProgramsCase
from cutecheck.cases.language.generated.drafting import sample
from cutecheck.cases.language.generated.scope import POLICIES
from cutecheck.cases.language.nestings import nestings
from cutecheck.cases.language.program import Program
from cutecheck.cases.language.regions import REGIONS, RUN_TIME
from cutecheck.cases.language.written import SUBJECTS, written_programs
from cutecheck.oracle.scalars.types import INTEGERS

STAGED = ("if", "else", "down", "while", "const_if", "const_for", "tuple_for")


def table(name: str, programs: Callable[..., Iterable[Program]], *arguments: Any) -> ProgramsCase:
    return ProgramsCase(None, name, partial(programs, *arguments))


QUICK = [
    *(table(f"nesting.two_deep.{kind}", nestings, kind, REGIONS, 2) for kind in REGIONS),
    *(table(f"nesting.bare.{kind}", nestings, kind, REGIONS, 2, True) for kind in REGIONS),
    *(table(f"nesting.three_deep.{kind}", nestings, kind, RUN_TIME, 3) for kind in RUN_TIME),
    *(table(f"carried.types.{kind}", carried.carried_types, kind) for kind in [*RUN_TIME, "down"]),
    *(table(f"carried.counts.{kind}", carried.carried_counts, kind) for kind in RUN_TIME),
    table("carried.chosen", carried.chosen_types),
    *(table(f"bounds.{dtype}", bounds.bounds_of_type, dtype) for dtype in INTEGERS),
    table("bounds.constant", bounds.constant_bounds),
    table("bounds.unrolled", bounds.hinted_bounds),
    table("bounds.overflowing", bounds.overflowing_steps),
    table("bounds.index_arithmetic", bounds.index_arithmetic),
    table("identifiers.plain", identifiers.identifiers),
    table("identifiers.made_up", identifiers.made_up_identifiers),
    *(table(f"forms.{subject}", written_programs, subject) for subject in SUBJECTS),
    *(table(f"generated.{policy}", sample, policy, 4) for policy in POLICIES),
]
MIXED_BOUNDS = [table(f"bounds.mixed.{dtype}", bounds.mixed_bounds, dtype) for dtype in INTEGERS]
STAGED_NESTINGS = [table(f"nesting.three_deep_staged.{kind}", nestings, kind, STAGED, 3) for kind in STAGED]
QUICK_IDS = {case.id for case in QUICK} | {"bounds.mixed.Int32"}

ON_HOST = QUICK + MIXED_BOUNDS + STAGED_NESTINGS
# A bare nesting differs from its pair only in how the source is rewritten, which the host shows as well.
# An index that overflows can make a kernel spin for ever, though the same loop ends on the host.
HOST_ONLY = ("nesting.bare", "bounds.overflowing")
IN_KERNEL = [case for case in QUICK + MIXED_BOUNDS if not case.id.startswith(HOST_ONLY)]
COMPILED = [case for case in QUICK if case.id in ("nesting.two_deep.while", "carried.types.for")]
