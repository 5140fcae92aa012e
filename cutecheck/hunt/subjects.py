"""What the hunt tries: how each subject draws a case, and how it judges one."""

import re
import traceback
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from cutecheck.base.paths import PACKAGE
from cutecheck.cases.algebra.snippets import SnippetCase
from cutecheck.check.kinds.values import ValuesCheck
from cutecheck.check.mismatch import CheckError
from cutecheck.check.workbench import Workbench
from cutecheck.host.dsl import has_api
from cutecheck.hunt import draw_algebra, draw_partitions, draw_pipelines
from cutecheck.hunt.choices import Choices, RandomChoices
from cutecheck.hunt.findings import CRASH, REFUSED, RIGHT, WRONG, Outcome
from cutecheck.oracle.algebra import IllegalError
from cutecheck.standalone import answers

# These are accidents, not ways to refuse an input.
SLIPS = (AttributeError, LookupError, ArithmeticError, NameError, RecursionError)
INTERNAL_ERROR = re.compile(r"\bICE\b|[Ii]nternal (compiler )?error|failed to legalize")


@dataclass(frozen=True)
class Subject:
    name: str
    operations: tuple[str, ...]
    draw: Callable[[Choices, str], Any]
    judge: Callable[[Any], Outcome]
    traced: bool = False  # its cases share one MLIR context, and are not compiled
    seconds_to_hang: int = 10

    def operation(self, index: int) -> str:
        return self.operations[index % len(self.operations)]

    def case(self, seed: int, index: int) -> tuple[Any, list[int]]:
        """The first legal draw, and the choices that give it. Nothing else has a say in it."""
        choices = RandomChoices(seed, self.name, index)
        while True:
            choices.made.clear()
            try:
                return self.draw(choices, self.operation(index)), choices.made
            except IllegalError:
                continue


def judge_snippet(case: SnippetCase) -> Outcome:
    try:
        answer = case.answer()
    except Exception as error:
        return _raised(error)
    fault = case.fault(answer)
    return Outcome(WRONG, fault, answer) if fault else Outcome(RIGHT)


def judge_partition(case: SnippetCase) -> Outcome:
    """Every legal tiling of an atom that the release has must be accepted."""
    if not all(map(has_api, case.api)):
        return Outcome(REFUSED, "the release lacks this atom")
    outcome = judge_snippet(case)
    return replace(outcome, kind=CRASH) if outcome.kind == REFUSED else outcome


def judge_pipeline(case: Any) -> Outcome:
    check, workbench = case.check(ValuesCheck), Workbench()
    try:
        workbench.build(case)
    except Exception as error:
        return _raised(error)
    try:
        check.perform(workbench)
    except CheckError as error:
        return Outcome(WRONG, str(error).splitlines()[0])
    except Exception as error:
        return Outcome(CRASH, _one_line(error))
    return Outcome(RIGHT)


def _raised(error: Exception) -> Outcome:
    file, symptom = traceback.extract_tb(error.__traceback__)[-1].filename, _one_line(error)
    if file.startswith(str(PACKAGE)) and not isinstance(error, NotImplementedError):
        if file != answers.__file__:
            raise error  # a fault of the hunt must not pass for a refusal
        return Outcome(CRASH, f"the result is not of the right kind: {symptom}")
    return Outcome(CRASH if isinstance(error, SLIPS) or INTERNAL_ERROR.search(symptom) else REFUSED, symptom)


def _one_line(error: Exception) -> str:
    return " ".join(re.sub(r"\x1b\[[\d;]*m", "", f"{type(error).__name__}: {error}").split())[:600]


SUBJECTS = {
    subject.name: subject
    for subject in (
        Subject("algebra", draw_algebra.OPERATIONS, draw_algebra.draw_static, judge_snippet, traced=True),
        Subject("run-time", draw_algebra.OPERATIONS, draw_algebra.draw_run_time, judge_snippet),
        Subject(
            "mma", draw_partitions.MMA_OPERATIONS, draw_partitions.draw_mma, judge_partition, traced=True
        ),
        Subject(
            "copy", draw_partitions.COPY_OPERATIONS, draw_partitions.draw_copy, judge_partition, traced=True
        ),
        Subject(
            "pipeline",
            draw_pipelines.OPERATIONS,
            draw_pipelines.draw_pipeline,
            judge_pipeline,
            seconds_to_hang=60,
        ),
    )
}
