"""Random views of tensors, read and written on the host, against numpy's indexing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from cutecheck.cases.tensors.checks import ClaimsCase, OnHost, faults_on_host
from cutecheck.cases.tensors.drawing import draw_program
from cutecheck.cases.tensors.programs import BITS, Program
from cutecheck.check.claim import Check
from cutecheck.host.dsl import why_tensors_lack_forms
from cutecheck.hunt.choices import Choices
from cutecheck.hunt.findings import RIGHT, UNTRIED, WRONG, Outcome
from cutecheck.hunt.method import Method, wording_of
from cutecheck.oracle.algebra import IllegalError, RunTime, leaves
from cutecheck.oracle.views import VIEWS


@dataclass(frozen=True, kw_only=True)
class ProgramCase(ClaimsCase):
    program: Program

    def checks(self) -> list[Check]:
        return [OnHost(self)]


def _draw(choices: Choices, operation: str) -> ProgramCase:
    program = draw_program(choices.pick, operation)
    claim = program.claim()
    if "host" not in claim.depths:
        raise IllegalError("it needs a GPU")
    return ProgramCase(None, claim.name, "tensor views", lambda: [claim], program=program)


def _judge(cases: Sequence[ProgramCase]) -> list[Outcome]:
    claims, why = [case.table()[0] for case in cases], why_tensors_lack_forms()
    tried = [claim for claim in claims if not (why and claim.since_4_5)]
    faults = dict(zip(tried, faults_on_host(tried) if tried else (), strict=True))
    outcomes = {claim: Outcome(WRONG, fault) if fault else Outcome(RIGHT) for claim, fault in faults.items()}
    return [outcomes.get(claim, Outcome(UNTRIED, why)) for claim in claims]


def _facts(case: ProgramCase, outcome: Outcome) -> dict[str, Any]:
    program = case.program
    return {
        "types": program.types,
        "bits": [BITS[name] for name in program.types],
        "shape": tuple(map(int, program.layout.shape)),
        "stride": tuple(map(int, program.layout.stride)),
        "is_static": not any(isinstance(x, RunTime) for x in leaves(tuple(program.layout.flat))),
        "steps": [name for name, *_ in program.steps],
        "sizes": program.view.shape,
        "offsets": program.view.in_order.tolist(),
        "access": program.access,
        "writes": program.writes,
        "space": program.space,
    }


def _traits(case: ProgramCase) -> Iterator[str]:
    """The last step is forced on a case, so it may be idle. Then one bug would show under every name."""
    program = case.program
    *earlier, last = (name for name, *_ in program.steps)
    is_plain = program.access in ("address", "by_index")
    yield from earlier + [program.access] * (not is_plain) or [last]
    yield from [program.space] * (program.space != "gmem")
    yield from (name for name in program.types if name != "Int32" and len(program.types) == 1)


TENSORS = Method(
    tuple(VIEWS),
    _draw,
    _judge,
    batch=16,
    seconds_to_hang=60,
    traits=_traits,
    wording=lambda outcome: "" if outcome.kind == WRONG else wording_of(outcome),
    facts=_facts,
)
