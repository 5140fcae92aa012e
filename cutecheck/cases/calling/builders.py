"""Control flow that is built by hand, and a library's own types, give what plain Python gives."""

from collections.abc import Callable, Iterator

from cutecheck.check.kinds.questions import HostQuestions, Question, QuestionCase
from cutecheck.standalone.calling.builders import built_values

PAIRS = [(1, 8), (-3, 70), (5, 5), (9, -2), (4, 5)]


def tally(a: int, b: int) -> tuple[int, int]:
    count, total = 0, 1
    for index in range(a, b, 2):
        count, total = count + 3, 2 * total + index
    return count, total


def climb(a: int, b: int) -> tuple[int, int]:
    turns = len(range(a, b, 2))
    return a + 2 * turns, turns


REFERENCES: dict[str, Callable[[int, int], tuple[int, int]]] = {
    "built_choice": lambda a, b: (a + b, a) if a < b else (a - b, b),
    "built_choice_without_else": lambda a, b: (max(a, b), min(a, b)) if a < b else (a, b),
    "built_count": tally,
    "built_while": climb,
    "carried_tally": tally,
    "known_while_tracing": lambda a, b: (0, 1),
}


def builder_questions() -> Iterator[Question]:
    for name, reference in REFERENCES.items():
        right = [reference(*pair) for pair in PAIRS]
        yield Question(name, (name, PAIRS), right, since="4.6.0" if name.endswith("without_else") else "0")


BUILDER_CASES = [
    QuestionCase(built_values, "builders", "extending the DSL", HostQuestions, builder_questions)
]
