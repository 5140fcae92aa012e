"""Many parts in one compile, such that a fault in one fails only that one."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from cutecheck.check.claim import Part
from cutecheck.check.mismatch import CheckError
from cutecheck.check.unlinked import LINK_ERROR
from cutecheck.host.isolate import describe_status
from cutecheck.host.kept import KeptProcess

Item = TypeVar("Item")
LISTED = 8
SECONDS = 120
COLOUR = re.compile(r"\x1b\[[\d;]*m")

_process = KeptProcess(imports=["ml_dtypes", "cutlass.cute"])  # none of ours, where a fault may be planted


@dataclass(frozen=True)
class Broken:
    """What an item has in place of an answer."""

    message: str  # the exception as `Type: message`, or how the process died
    is_crash: bool = False

    @property
    def is_refusal(self) -> bool:
        """Code that reached the linker was accepted."""
        return not (self.is_crash or LINK_ERROR.search(self.message))


def answers_by_halving(
    answer_all: Callable[[Sequence[Item]], Sequence[Any]], items: Sequence[Item]
) -> list[Any]:
    """An answer for each item, from one call if that works. Otherwise each half is tried alone.

    Halving costs many compiles, so try an item that is known to break in a call of its own.
    """

    def attempt(some: Sequence[Item]) -> Sequence[Any] | Broken:
        try:
            return answer_all(some)
        except Exception as error:
            return Broken(_plain(f"{type(error).__name__}: {error}"))

    return _halved(attempt, items)


def answers_apart(answer_all: Callable[[Sequence[Item]], Sequence[Any]], items: Sequence[Item]) -> list[Any]:
    """The same in another process, so that a crash or a hang is one item's too. All of it must pickle."""

    def attempt(some: Sequence[Item]) -> Sequence[Any] | Broken:
        ending = _process.call(answer_all, some, timeout=SECONDS)
        if ending.exception:
            return Broken(_plain(ending.exception))
        if ending.value is None:
            death = ending.fault or describe_status(ending.status)
            return Broken(_plain(f"the process ended with {death}: {ending.stderr[:600]}"), is_crash=True)
        return ending.value

    return _halved(attempt, items)


def settle(parts: Sequence[Part], is_present: Callable[[str], bool]) -> list[str]:
    """The known bugs that the parts met. It raises if one has another fault, or lacks the one expected."""
    met: dict[str, None] = {}
    wrong: list[Part] = []
    fixed: list[Part] = []
    for part in parts:
        expected = [bug for bug in part.bugs if is_present(bug.name)]
        shown = [bug.name for bug in expected if part.fault and re.search(bug.symptom, part.fault)]
        met |= dict.fromkeys(shown)
        if part.fault and not shown:
            wrong.append(part)
        elif expected and not shown:
            fixed.append(Part(part.name, f"FIXED? {expected[0].name} no longer shows here"))
    if failed := wrong + fixed:
        lines = [f"{part.name}: {part.fault}" for part in failed[:LISTED]]
        raise CheckError("\n".join([*lines, f"{len(failed)} of {len(parts)} failed"]), data=failed[0].name)
    return list(met)


def _halved(attempt: Callable[[Sequence[Item]], Sequence[Any] | Broken], items: Sequence[Item]) -> list[Any]:
    if not items:
        return []
    answers = attempt(items)
    if not isinstance(answers, Broken):
        if len(answers) != len(items):
            raise ValueError(f"{len(items)} items got {len(answers)} answers")
        return list(answers)
    if len(items) == 1:
        return [answers]
    middle = len(items) // 2
    halves = _halved(attempt, items[:middle]) + _halved(attempt, items[middle:])
    if any(isinstance(answer, Broken) for answer in halves):
        return halves
    together = Broken(f"only together with its neighbours: {answers.message}", answers.is_crash)
    return [together, *halves[1:]]


def _plain(text: str) -> str:
    return " ".join(COLOUR.sub("", text).split())[:1500]
