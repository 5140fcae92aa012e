"""One table of questions, asked of each way to call a function. See `standalone.calling.routes`."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from cutecheck.check.kinds.questions import HostQuestions, Question, QuestionCase, QuestionCheck

ROUTES = ("direct", "compiled", "reloaded", "ffi", "ffi-reloaded")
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
        return QuestionCase(
            witness, f"{name}-{route}", subject, kind, partial(questions, route), **needed | options
        )

    return [case(route) for route in routes]
