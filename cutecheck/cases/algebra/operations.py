"""One operation of the layout algebra, on static or run-time numbers."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cutecheck.cases.algebra.snippets import TRACED, ScriptedCheck, SnippetCase
from cutecheck.oracle.algebra import DEFINITIONS, Definition, Layout, RunTime
from cutecheck.standalone import answers
from cutecheck.standalone.layouts import tracing_for
from kernels.algebra.snippet import Snippet


@dataclass(frozen=True)
class AlgebraCase(SnippetCase):
    arguments: tuple[Any, ...]
    definition: Definition = field(compare=False, repr=False)

    @property
    def id(self) -> str:
        return "-".join([self.operation, *map(repr, self.arguments)]).replace(" ", "")

    def expected(self) -> dict[str, Any]:
        """The arguments of `result_fault`."""
        definition, through = self.definition, self.definition.through
        free = np.isnan(definition.values)
        values = np.ma.masked_array(np.where(free, 0, definition.values).astype(np.int64), free).tolist()
        options = {
            "through": through and answers.on_leaves(int, (through.shape, through.stride)),
            "most_modes": definition.most_modes,
            "relative": definition.relative,
        }
        sizes = answers.on_leaves(lambda size: int(size) if isinstance(size, int) else size, definition.sizes)
        return {"sizes": sizes, "values": values, **{name: x for name, x in options.items() if x}}

    def answer(self) -> Any:
        if self.kernel.run_time:
            return answers.numbers_at_run_time(self.kernel.function(), self.kernel.run_time)
        return answers.on_leaves(int, answers.numbers_of(self.kernel.function()(())))

    def points(self) -> int:
        return int(np.isfinite(self.definition.values).sum())

    def fault(self, answer: Any) -> str:
        return answers.result_fault(answer, **self.expected())

    def scripted_check(self) -> ScriptedCheck:
        expected = self.expected()
        judging = [f"{name} = {value!r}".replace("Ellipsis", "...") for name, value in expected.items()]
        judging.append(f"fault = result_fault(numbers, {', '.join(f'{name}={name}' for name in expected)})")
        if self.kernel.run_time:
            control = ["numbers_at_run_time(lambda n: cute.make_layout(cutlass.Int32(n[0])), (2,))"]
            reading = [f"numbers = numbers_at_run_time(tried, {self.kernel.run_time})"]
            return ScriptedCheck(
                control, reading + judging, [answers.numbers_at_run_time, answers.result_fault]
            )
        control = [TRACED, "    numbers_of(cute.make_layout((2, 3)))"]
        reading = [TRACED, "    numbers = numbers_of(tried(()))"]
        return ScriptedCheck(
            control, reading + judging, [tracing_for, answers.numbers_of, answers.result_fault]
        )


def algebra_case(operation: str, *arguments: Any, definition: Definition | None = None) -> AlgebraCase:
    """`cute.<operation>(*arguments)`. Its own definition raises IllegalError if they break a precondition."""
    definition = definition or DEFINITIONS[operation](*arguments)
    run_time: list[int] = []
    named = dict(zip("abc", arguments, strict=False))
    lines = [f"{name} = {as_source(argument, run_time)}" for name, argument in named.items()]
    passed = ", ".join(named).replace("b", "target_profile=b" if operation == "coalesce" else "b")
    lines.append(f"return cute.{operation}({passed})")
    return AlgebraCase(Snippet(tuple(lines), tuple(run_time)), operation, arguments, definition)


def as_source(value: Any, run_time: list[int]) -> str:
    """Each run-time number is added to the list, and read from its place in `n`."""
    if isinstance(value, RunTime):
        run_time.append(int(value))
        number = f"cutlass.Int{value.width}(n[{len(run_time) - 1}])"
        return f"cute.assume({number}, divby={value.divisor})" if value.divisor > 1 else number
    if isinstance(value, tuple):
        return f"({', '.join(as_source(part, run_time) for part in value)}{',' * (len(value) == 1)})"
    if not isinstance(value, Layout):
        return repr(value)
    text = f"cute.make_layout({as_source(value.shape, run_time)}, stride={as_source(value.stride, run_time)})"
    if value.swizzle:
        swizzle, offset = f"cute.make_swizzle{value.swizzle}", as_source(value.offset, run_time)
        text = f"cute.make_composed_layout({swizzle}, {offset}, {text})"
    return text if value.start is None else f"cute.make_tensor({as_source(value.start, run_time)}, {text})"
