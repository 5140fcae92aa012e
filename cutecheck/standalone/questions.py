"""A witness is a function that uses the DSL in one way, and returns what it saw as plain values."""

import re
from collections.abc import Callable
from typing import Any

import cutlass.cute as cute

from cutecheck.standalone.leftovers import forget_refused_compile

REFUSED = "refused"


@cute.jit
def run_nothing() -> None: ...


def refused_or(call: Callable[[], Any]) -> Any:
    """Put only the one step that may be refused into `call`, so that no other error passes for a refusal."""
    try:
        return call()
    except Exception:
        return REFUSED


def witness_answer(witness: Callable[..., Any], arguments: tuple[Any, ...]) -> str:
    """As text, in which 1, 1.0 and True differ."""
    forget_refused_compile()
    try:
        return repr(witness(*arguments))
    except Exception as error:
        words = re.sub(r"\x1b\[[\d;]*m", "", f"{type(error).__name__}: {error}").split()
        return " ".join(words)[:1000]


def answer_fault(answer: str, right: list[Any]) -> str:
    """What is wrong, or nothing. Any of `right` will do."""
    return "" if answer in map(repr, right) else f"got {answer}; right is {' or '.join(map(repr, right))}"


def first_wrong_answer(witness: Callable[..., Any], questions: dict[str, Any]) -> str:
    for name, (arguments, right) in questions.items():
        if fault := answer_fault(witness_answer(witness, arguments), right):
            return f"{name}: {fault}"
    return ""
