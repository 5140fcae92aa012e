"""How a subject draws, tries, shrinks and names its cases. All but the drawing has a default."""

import re
import traceback
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from cutecheck.base.paths import PACKAGE
from cutecheck.check.case import Case
from cutecheck.check.claim import Check, ExpectedBug, NotTriedError
from cutecheck.check.mismatch import CheckError
from cutecheck.check.workbench import Workbench
from cutecheck.host.dsl import has_api
from cutecheck.host.gpu import machine
from cutecheck.hunt.choices import Choices
from cutecheck.hunt.findings import CRASH, REFUSED, RIGHT, UNTRIED, WRONG, Outcome
from cutecheck.oracle.algebra import IllegalError
from cutecheck.results.record import DEPTHS
from cutecheck.results.words import COLOUR_CODE

# These are accidents, not ways to refuse an input.
SLIPS = (AttributeError, LookupError, ArithmeticError, NameError, RecursionError)
INTERNAL_ERROR = re.compile(r"\bICE\b|[Ii]nternal (compiler )?error|failed to legalize")
TELLING_WORDS = 16


def by_checks(cases: Sequence[Case], depths: Collection[str] = DEPTHS) -> list[Outcome]:
    """For each case, the first of its checks that does not hold."""
    return [_first_failure(case, depths) for case in cases]


def wording_of(outcome: Outcome) -> str:
    """The symptom without its numbers, paths and quoted names.

    >>> wording_of(Outcome("crash", "SIGABRT: /tmp/a.py:3: mode 'v1' of (2,3) is empty"))
    'SIGABRT mode of is empty'
    """
    bare = re.sub(r"""\S*/\S+|'[^' ]*'|"[^" ]*"|`[^`]*`""", "", outcome.symptom)
    return " ".join(re.findall(r"\b[A-Za-z_]{2,}\b", bare)[:TELLING_WORDS])


@dataclass(frozen=True)
class Method:
    operations: tuple[str, ...]  # they take turns
    draw: Callable[[Choices, str], Any]  # a case of that operation; it may raise IllegalError

    # An outcome for each of up to `batch` cases. If it raises or dies, each half is tried alone.
    judge: Callable[[Sequence[Any]], Sequence[Outcome]] = by_checks
    batch: int = 1
    seconds_to_hang: int = 10  # for a batch

    # Legal cases that are one step simpler, the boldest first. Without it, the choices are shrunk.
    simpler: Callable[[Any], Iterable[Any]] | None = None

    # What a bug might depend on, such as operators and types. Without it, the operation alone.
    traits: Callable[[Any], Iterable[str]] | None = None
    wording: Callable[[Outcome], str] = wording_of  # it must not change as a case shrinks

    facts: Callable[[Any, Outcome], dict[str, Any]] = lambda case, outcome: {}  # for the ledger's rules
    shows_case: bool = False  # to rules that were written before there were facts

    def legal_draw(self, choices: Choices, operation: str) -> Any:
        """None if these choices give no legal case."""
        try:
            return self.draw(choices, operation)
        except IllegalError:
            return None


def outcome_of_error(error: Exception) -> Outcome:
    """A refusal or a crash. A fault of the hunt itself is raised again, and so passes for neither."""
    file, symptom = traceback.extract_tb(error.__traceback__)[-1].filename, _one_line(error)
    if file.startswith(str(PACKAGE)) and not isinstance(error, NotImplementedError):
        if not file.startswith(str(PACKAGE / "standalone")):
            raise error
        return Outcome(CRASH, f"the result is not of the right kind: {symptom}")
    return Outcome(CRASH if isinstance(error, SLIPS) or INTERNAL_ERROR.search(symptom) else REFUSED, symptom)


def _first_failure(case: Case, depths: Collection[str]) -> Outcome:
    if missing := [name for name in case.api if not has_api(name)]:
        return Outcome(UNTRIED, f"the release lacks {missing[0]}")
    workbench, outcome = Workbench(), Outcome(UNTRIED, "none of its checks can be tried here")
    for place, check in enumerate(case.checks()):
        if check.depth in depths and not (check.depth == "run" and machine().lacks(case.needs)):
            own = _tried(check, workbench)
            if own.kind not in (RIGHT, UNTRIED):
                return replace(own, check=place, bugs=own.bugs + _shown(check.bugs, own.symptom))
            outcome = own if own.kind == RIGHT else outcome
    return outcome


def _tried(check: Check, workbench: Workbench) -> Outcome:
    try:
        parts = check.perform(workbench).parts
    except NotTriedError as reason:
        return Outcome(UNTRIED, str(reason))
    except CheckError as error:
        return Outcome(WRONG, str(error).splitlines()[0], error.answer, data=error.data or None)
    except Exception as error:
        was_accepted = check.case.id in workbench.built
        return Outcome(CRASH, _one_line(error)) if was_accepted else outcome_of_error(error)
    faults = [Outcome(WRONG, x.fault, data=x.name, bugs=_shown(x.bugs, x.fault)) for x in parts if x.fault]
    return min(faults, key=lambda fault: len(fault.bugs), default=Outcome(RIGHT))


def _shown(bugs: Sequence[ExpectedBug], symptom: str) -> tuple[str, ...]:
    return tuple(bug.name for bug in bugs if re.search(bug.symptom, symptom))


def _one_line(error: Exception) -> str:
    return " ".join(COLOUR_CODE.sub("", f"{type(error).__name__}: {error}").split())[:600]
