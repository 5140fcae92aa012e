"""What a library extends the DSL with: control flow that it builds by hand, and types of its own."""

import ctypes
from collections.abc import Callable
from typing import Any

import cutlass
import cutlass.cute as cute
from cutlass import cutlass_dsl
from cutlass.cute.runtime import make_ptr


class Tally:
    """A static step, beside run-time values of two types."""

    def __init__(self, step: int, values: Any) -> None:
        self.step, self.values = step, tuple(values)

    def __extract_mlir_values__(self) -> list[Any]:
        return list(cutlass_dsl.extract_mlir_values(self.values))

    def __new_from_mlir_values__(self, values: list[Any]) -> "Tally":
        return Tally(self.step, cutlass_dsl.new_from_mlir_values(self.values, values))

    @cutlass_dsl.dsl_user_op
    def adding(self, number: Any, *, loc: Any = None, ip: Any = None) -> "Tally":
        count, total = self.values
        return Tally(self.step, (count + self.step, 2 * total + cutlass.Int64(number)))


def built_choice(a: Any, b: Any) -> list[Any]:
    types = [cutlass.Int32, cutlass.Int64]
    return list(
        cutlass_dsl.if_generate(a < b, lambda x, y: (x + y, x), lambda x, y: (x - y, y), [a, b], types)
    )


def built_choice_without_else(a: Any, b: Any) -> list[Any]:
    return list(cutlass_dsl.if_generate(a < b, lambda x, y: (y, x), None, [a, b], [cutlass.Int32] * 2))


def built_count(a: Any, b: Any) -> list[Any]:
    start = [cutlass.Int32(0), cutlass.Int64(1)]
    for index, (count, total), results in cutlass_dsl.for_generate(a, b, 2, start):
        cutlass_dsl.yield_out([count + 3, 2 * total + cutlass.Int64(index)])
        ends = results
    return list(ends)


def built_while(a: Any, b: Any) -> list[Any]:
    loop = cutlass_dsl.while_generate([a, cutlass.Int32(0)], lambda x, _: x < b)
    with loop as (x, turns):
        cutlass_dsl.yield_out([x + 2, turns + 1])
    return list(loop.results)


@cute.jit
def carried_tally(a: Any, b: Any) -> list[Any]:
    tally = Tally(3, (cutlass.Int32(0), cutlass.Int64(1)))
    for index in cutlass.range(a, b):
        if (index - a) % 2 == 0:
            tally = tally.adding(index)
    return list(tally.values)


def known_while_tracing(a: Any, b: Any) -> list[Any]:
    return [not cutlass_dsl.is_dynamic_expression(x) for x in (a < b, 2 < 3)]


@cute.jit
def store_built(start: cute.Pointer, build: cutlass.Constexpr) -> None:
    words = cute.make_tensor(start, 2)
    first, second = build(cutlass.Int32(words[0]), cutlass.Int32(words[1]))
    words[0], words[1] = cutlass.Int64(first), cutlass.Int64(second)


def built_values(name: str, inputs: list[tuple[int, int]]) -> list[tuple[int, ...]]:
    builders: list[Callable[..., Any]] = [built_choice, built_choice_without_else, built_count, built_while]
    build = {x.__name__: x for x in [*builders, carried_tally, known_while_tracing]}[name]
    words, answers = (ctypes.c_int64 * 2)(), []
    start = make_ptr(cutlass.Int64, ctypes.addressof(words))
    function = cute.compile(store_built, start, build)
    for pair in inputs:
        words[:] = list(pair)
        function(start)
        answers.append(tuple(words))
    return answers
