"""One table of questions, asked of each way to call a function. See `standalone.calling.routes`."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from cutecheck.check.claim import ExpectedBug
from cutecheck.check.kinds.questions import HostQuestions, Question, QuestionCase, QuestionCheck

ROUTES = ("direct", "compiled", "reloaded", "ffi", "ffi-reloaded")
FFI_ON_THE_CPU = ("4.5.0", "TVM-FFI that runs without starting CUDA")
RELOADING = ("4.4.0", "export of a function that it can load again")


def on_routes(
    witness: Callable[..., Any],
    name: str,
    subject: str,
    questions: Callable[[str], Iterable[Question]],
    routes: Iterable[str] = ROUTES,
    kind: type[QuestionCheck] = HostQuestions,
    **options: Any,
) -> list[QuestionCase]:
    def case(route: str) -> QuestionCase:
        needed: dict[str, Any] = {"optional": "tvm_ffi"} if route.startswith("ffi") else {}
        needed |= {"since": RELOADING} if route.endswith("reloaded") else {}
        needed |= {"since": FFI_ON_THE_CPU} if route.startswith("ffi") and kind is HostQuestions else {}
        return QuestionCase(
            witness, f"{name}-{route}", subject, kind, partial(questions, route), **needed | options
        )

    return [case(route) for route in routes]


def bug_that_gives(name: str, answer: Any) -> ExpectedBug:
    return ExpectedBug(name, f"^got {re.escape(repr(answer))};")
