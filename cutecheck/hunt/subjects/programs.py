"""Random legal programs, run on the host and, where there is a GPU, in a kernel."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from cutecheck.cases.language.checks import ProgramsCase, ProgramsInKernel, ProgramsOnHost
from cutecheck.cases.language.generated.drafting import draft
from cutecheck.cases.language.generated.scope import POLICIES
from cutecheck.cases.language.generated.shrinking import simpler_drafts
from cutecheck.cases.language.generated.tree import BLOCK, Draft
from cutecheck.cases.language.program import Program
from cutecheck.cases.language.running import fault_of, run_here
from cutecheck.check.claim import Check
from cutecheck.check.parts import Broken, answers_by_halving
from cutecheck.check.unlinked import may_not_link
from cutecheck.host.gpu import machine
from cutecheck.hunt.choices import Choices
from cutecheck.hunt.findings import CRASH, REJECTED, RIGHT, WRONG, Outcome
from cutecheck.hunt.method import Method, wording_of
from cutecheck.standalone.programs import run_programs

IN_KERNEL, ON_HOST = 0, 1  # their places in `checks()`
SHOWN = 300  # characters of a program in a symptom


@dataclass(frozen=True)
class DraftedCase(ProgramsCase):
    draft: Draft

    @property
    def program(self) -> Program:
        return next(iter(self.programs()))

    def checks(self) -> Sequence[Check]:
        return [ProgramsInKernel(self), ProgramsOnHost(self)]


def case_of(drafted: Draft) -> DraftedCase:
    program = drafted.program("program")
    digest = hashlib.sha256(repr((program.source, program.rows)).encode()).hexdigest()
    return DraftedCase(None, f"program-{digest[:12]}", partial(list, (program,)), drafted)


def draw(choices: Choices, policy: str) -> DraftedCase:
    return case_of(draft(policy, choices.below(2**64)))


def judge(cases: Sequence[DraftedCase]) -> list[Outcome]:
    """Only a program that is right on the host is launched."""
    programs = [case.program for case in cases]
    texts = [(program.source, program.rows) for program in programs]
    outcomes = [_outcome(*pair, ON_HOST) for pair in zip(programs, _on_host(texts), strict=True)]
    if not machine().lacks(cases[0].needs):
        places = [place for place, outcome in enumerate(outcomes) if outcome.kind == RIGHT]
        launch = partial(run_here, ProgramsInKernel(cases[0]).target, True, bool(machine().earlier_target))
        for place, answer in zip(places, answers_by_halving(launch, [texts[x] for x in places]), strict=True):
            outcomes[place] = _outcome(programs[place], answer, IN_KERNEL)
    return outcomes


def simpler(case: DraftedCase) -> Iterator[DraftedCase]:
    return map(case_of, simpler_drafts(case.draft))


def traits(case: DraftedCase) -> set[str]:
    nodes = list(case.draft.body.walk())
    return {word for node in nodes for word in (node.kind, node.dtype)} - {"", "name", "assign", BLOCK}


def wording(outcome: Outcome) -> str:
    if outcome.kind == WRONG:
        return "in a kernel" if outcome.check == IN_KERNEL else "on the host"
    return wording_of(Outcome(outcome.kind, outcome.symptom.partition("-->")[0]))  # the source follows


def facts(case: DraftedCase, outcome: Outcome) -> dict[str, Any]:
    return {
        "source": case.program.source,
        "traits": sorted(traits(case)),
        "in_kernel": outcome.check == IN_KERNEL,
    }


def _on_host(texts: Sequence[Any]) -> list[Any]:
    """One that may not link gets a compile of its own."""
    shared = [text for text in texts if not may_not_link(text[0])]
    answers = iter(run_programs(shared) if shared else ())
    return [next(answers) if x in shared else answers_by_halving(run_programs, [x])[0] for x in texts]


def _outcome(program: Program, answer: Any, check: int) -> Outcome:
    if not (fault := fault_of(program, answer)):
        return Outcome(RIGHT)
    if isinstance(answer, Broken | str):
        return Outcome(REJECTED if isinstance(answer, str) else CRASH, fault, check=check)
    function = " | ".join(line.strip() for line in program.source.partition("def program")[2].splitlines())
    where = "in a kernel, " * (check == IN_KERNEL)
    return Outcome(WRONG, f"{where}{fault}, for program{function:.{SHOWN}}", check=check)


PROGRAMS = Method(
    tuple(POLICIES),
    draw,
    judge,
    batch=12,
    seconds_to_hang=60,
    simpler=simpler,
    traits=traits,
    wording=wording,
    facts=facts,
)
