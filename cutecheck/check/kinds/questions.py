"""A table of questions for a witness, each with the answers that are right. See `standalone.questions`."""

import importlib.util
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from packaging.version import Version

from cutecheck.base.errors import UnableError
from cutecheck.check.case import Case
from cutecheck.check.claim import Check, Evidence, ExpectedBug, NotTriedError, Part
from cutecheck.check.kinds.values import gpu_control
from cutecheck.check.parts import Broken, answers_apart
from cutecheck.check.script import Script, api_control
from cutecheck.check.workbench import Workbench
from cutecheck.host.dsl import spelled_target
from cutecheck.host.gpu import machine
from cutecheck.host.release import release
from cutecheck.standalone.controls import card_and_target, launch_idle
from cutecheck.standalone.questions import answer_fault, first_wrong_answer, run_nothing, witness_answer
from cutecheck.standalone.tensors import compile_kernel

OPTIONAL_PACKAGES = {"tvm_ffi": "apache-tvm-ffi"}


@dataclass(frozen=True)
class Question:
    name: str
    arguments: tuple[Any, ...]  # plain values, like the answers: their `repr` goes into a script
    right: Any
    also_right: Sequence[Any] = ()
    bugs: Sequence[ExpectedBug] = ()
    since: str = "0"  # the first release that has what it uses

    @property
    def answers(self) -> list[Any]:
        return [self.right, *self.also_right]


@dataclass(frozen=True)
class QuestionCase(Case):
    """Its `kernel` is the witness: a function of kernels/ or standalone/."""

    name: str
    subject: str  # its row in the coverage table
    kind: type["QuestionCheck"]
    questions: Callable[[], Iterable[Question]]
    uses: tuple[str, ...] = ()  # its `api`
    since: tuple[str, str] = ("0", "")  # the first release with a feature that has no name, and the feature
    optional: str = ""  # a module of OPTIONAL_PACKAGES
    card: str = "sm_80"  # what it `needs`

    @property
    def id(self) -> str:
        return self.name

    @property
    def instruction(self) -> str:
        return self.subject

    @property
    def needs(self) -> str:
        return self.card

    @property
    def api(self) -> tuple[str, ...]:
        return self.uses

    def checks(self) -> list[Check]:
        return [self.kind(self)]


def _is_released(first: str) -> bool:
    return Version(release().version).release >= Version(first).release


def _answers(witness: Callable[..., Any], asked: Sequence[tuple[Any, ...]]) -> list[str]:
    return [witness_answer(witness, arguments) for arguments in asked]


@dataclass(frozen=True)
class QuestionCheck(Check):
    case: QuestionCase

    def ask(self, asked: Sequence[tuple[Any, ...]]) -> Sequence[str | Broken]:
        return _answers(self.case.kernel, asked)

    def attempt(self, workbench: Workbench) -> Evidence:
        (first, feature), optional = self.case.since, self.case.optional
        if not _is_released(first):
            raise NotTriedError(f"DSL {release().version} has no {feature}")
        if optional and not importlib.util.find_spec(optional):
            raise NotTriedError(f"the optional package {OPTIONAL_PACKAGES[optional]} is not installed")
        every, parts = list(self.case.questions()), []
        questions = [question for question in every if _is_released(question.since)]
        for question, answer in zip(questions, self.ask([x.arguments for x in questions]), strict=True):
            text = answer.message if isinstance(answer, Broken) else answer
            parts.append(Part(question.name, answer_fault(text, question.answers), question.bugs))
        notes = [
            f"{self.case.id}: {x.name} needs DSL {x.since}, and was not tried"
            for x in every
            if x not in questions
        ]
        return Evidence(len(parts), notes, parts)

    def script(self, data: str | None) -> Script:
        case, witness = self.case, self.case.kernel.__name__
        questions = [x for x in case.questions() if data in (None, x.name) and _is_released(x.since)]
        if not questions:
            names = ", ".join(question.name for question in case.questions())
            raise UnableError(f"{case.id} has no part named {data!r}: it has {names}")
        rows = [f"    {x.name!r}: ({x.arguments!r}, {x.answers!r})," for x in questions]
        script = Script(
            title=f"{case.subject}: {case.id} gives a wrong answer",
            remarks=[f"QUESTIONS has the arguments of {witness}, and the answers that are right."],
            helpers=[case.kernel, first_wrong_answer],
            constants=["QUESTIONS = {", *rows, "}"],
            control=api_control(case) + [f"importlib.import_module({case.optional!r})"] * bool(case.optional),
            subject=[f"fault = first_wrong_answer({witness}, QUESTIONS)"],
        )
        self.add_control(script)
        return script

    def add_control(self, script: Script) -> None:
        script.settings = {"CUTE_DSL_ARCH": spelled_target(machine().target_for(self.case.needs))}


class TracingQuestions(QuestionCheck):
    """Its witness runs no compiled code."""

    depth = "layout"


class CompilingQuestions(QuestionCheck):
    """Its witness reads what a compile gives."""

    depth = "compile"


class HostQuestions(QuestionCheck):
    """Its witness runs compiled code on the CPU, and so in another process: a wrong argument may crash it."""

    depth = "host"

    def ask(self, asked: Sequence[tuple[Any, ...]]) -> Sequence[str | Broken]:
        return answers_apart(partial(_answers, self.case.kernel), asked)

    def add_control(self, script: Script) -> None:
        script.remarks.append("Control: an empty function runs.")
        script.helpers = [*script.helpers, run_nothing]
        script.control.append("run_nothing()")


class GpuQuestions(QuestionCheck):
    """Its witness compiles and launches as a user does, and so always for the card that is there."""

    depth = "run"

    def attempt(self, workbench: Workbench) -> Evidence:
        if machine().stands_in_for:
            raise NotTriedError("it would run this card's code, not the target's")
        return super().attempt(workbench)

    def add_control(self, script: Script) -> None:
        script.remarks.append("Control: an empty kernel launches.")
        script.helpers = [*script.helpers, compile_kernel, launch_idle, card_and_target]
        script.constants = ["CARD, TARGET = card_and_target()", *script.constants]
        script.control += gpu_control(self.case.needs)
        script.gpu = self.case.needs
