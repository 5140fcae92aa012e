"""A random expression of a given type. Each has a run-time operand, so none is folded while tracing."""

from collections.abc import Callable

from cutecheck.cases.language.generated.scope import Scope, some_number
from cutecheck.cases.language.generated.tree import Node
from cutecheck.cases.language.generated.watching import can_convert, can_mix, watched_text
from cutecheck.check.presence import is_installed, is_present
from cutecheck.oracle.scalars.operators import COMPARISONS
from cutecheck.oracle.scalars.types import BOOLEAN, FLOAT32, INT32, INT64, TYPES, Type, promoted

OF_ANY_TYPE = {"name": 2, "convert": 2, "conditional": 1, "helper": 0.4, "lambda": 0.2, "noted": 0.3}
OF_NUMBERS = {"binary": 5, "unary": 1, "extreme": 0.7, "logic": 0.2, "comprehension": 0.2, "divide": 0.7}
OF_INTEGERS = {"shift": 0.8, "cell": 0.3}
OF_BOOLEANS = {"compare": 8, "chain": 1, "logic": 2, "not": 1, "member": 0.4}


def expression(scope: Scope, dtype: Type, depth: int) -> Node:
    if depth <= 0:
        return _name(scope, dtype, 0)
    weights = OF_ANY_TYPE | (OF_BOOLEANS if dtype is BOOLEAN else OF_NUMBERS)
    if dtype is not BOOLEAN and not dtype.is_float:
        weights |= OF_INTEGERS
    if is_present("conditional_expression_runs_both_arms"):
        del weights["conditional"]
    return MAKERS[scope.choose(weights)](scope, dtype, depth - 1)


def operation(kind: str, text: str, dtype: Type, *operands: Node) -> Node:
    return Node(kind, text, operands, dtype.name, watched_text(kind, text, len(operands)))


def operand(scope: Scope, dtype: Type, depth: int) -> Node:
    """A constant or an expression that leaves `dtype` as it is when the two are promoted."""
    if scope.random.random() < 0.3 and dtype is not BOOLEAN:
        return constant(scope, dtype)
    narrower = [each for each in scope.types if promoted(dtype, each) is dtype and can_mix(dtype, each)]
    return expression(scope, scope.random.choice([dtype, *narrower]), depth)


def constant(scope: Scope, dtype: Type) -> Node:
    number = some_number(dtype, scope.random)
    if not dtype.is_float and number > INT64.largest and is_present("uint64_constant_refused"):
        number = 7
    return Node("constant", f"({number!r})" if dtype in (INT32, FLOAT32) else f"{dtype}({number!r})")


def symbols_of(dtype: Type) -> str:
    return "&|^" if dtype is BOOLEAN else "+-*" if dtype.is_float else "++--*&|^"


def masked(value: Node, mask: int) -> Node:
    dtype = TYPES[value.dtype]
    return operation("&", f"(<0> & {mask if dtype is INT32 else f'{dtype}({mask})'})", dtype, value)


def _name(scope: Scope, dtype: Type, depth: int) -> Node:
    return scope.random.choice([node for node in scope.readable if node.dtype == dtype.name])


def _convert(scope: Scope, dtype: Type, depth: int) -> Node:
    source = scope.random.choice([each for each in scope.types if can_convert(each, dtype)])
    text = (
        scope.random.choice([f"{dtype}(<0>)", f"<0>.to({dtype})"])
        if source is not BOOLEAN
        else f"{dtype}(<0>)"
    )
    return operation("convert", text, dtype, expression(scope, source, depth))


def _binary(scope: Scope, dtype: Type, depth: int) -> Node:
    symbol = scope.random.choice(symbols_of(dtype))
    return operation(symbol, f"(<0> {symbol} <1>)", dtype, *_operands(scope, dtype, depth))


def _divide(scope: Scope, dtype: Type, depth: int) -> Node:
    if dtype.is_float and dtype.width < 32:  # a GPU has no instruction for it
        return _binary(scope, dtype, depth)
    symbol = "/" if dtype.is_float else scope.random.choice(["//", "%"])
    divisor = expression(scope, dtype, depth)
    if not dtype.is_float and scope.random.random() < 0.7:
        divisor = operation("|", f"(<0> | {dtype}(1))", dtype, divisor)
    return operation(symbol, f"(<0> {symbol} <1>)", dtype, expression(scope, dtype, depth), divisor)


def _shift(scope: Scope, dtype: Type, depth: int) -> Node:
    symbol, count = (
        scope.random.choice(["<<", ">>"]),
        masked(expression(scope, dtype, depth), dtype.width - 1),
    )
    return operation(symbol, f"(<0> {symbol} <1>)", dtype, expression(scope, dtype, depth), count)


def _unary(scope: Scope, dtype: Type, depth: int) -> Node:
    symbol = scope.random.choice(["-", *["abs"] * is_installed(">=4.5"), *["~"] * (not dtype.is_float)])
    return operation(symbol, f"({symbol}(<0>))", dtype, expression(scope, dtype, depth))


def _extreme(scope: Scope, dtype: Type, depth: int) -> Node:
    name, operands = scope.random.choice(["min", "max"]), _operands(scope, dtype, depth)
    if operands[0].kind == "constant" and is_present("min_max_of_unsigned_constant_signed"):
        operands.reverse()
    return operation(name, f"{name}(<0>, <1>)", dtype, *operands)


def _compare(scope: Scope, dtype: Type, depth: int) -> Node:
    symbol, compared = scope.random.choice(list(COMPARISONS)), _number_type(scope)
    return operation(symbol, f"(<0> {symbol} <1>)", dtype, *_operands(scope, compared, depth))


def _chain(scope: Scope, dtype: Type, depth: int) -> Node:
    first, second = scope.random.choices(list(COMPARISONS), k=2)
    operands = _several(scope, _number_type(scope), depth, 3)
    return operation("chain", f"(<0> {first} <1> {second} <2>)", dtype, *operands)


def _member(scope: Scope, dtype: Type, depth: int) -> Node:
    text = f"(<0> {scope.random.choice(['in', 'not in'])} (<1> + 0, 2, 5))"
    return operation("member", f"Boolean{text}", dtype, *_several(scope, INT32, depth, 2))


def _logic(scope: Scope, dtype: Type, depth: int) -> Node:
    word = scope.random.choice(["and", "or"])
    return operation(word, f"(<0> {word} <1>)", dtype, *_several(scope, dtype, depth, 2))


def _not(scope: Scope, dtype: Type, depth: int) -> Node:
    return operation(
        "not", "Boolean(not <0>)", dtype, expression(scope, scope.random.choice(scope.types), depth)
    )


def _conditional(scope: Scope, dtype: Type, depth: int) -> Node:
    parts = (
        *_several(scope, dtype, depth, 2),
        expression(scope, BOOLEAN, depth + scope.random.randint(0, 1)),
    )
    return Node("conditional", "(<0> if <2> else <1>)", parts, dtype.name)


def _helper(scope: Scope, dtype: Type, depth: int) -> Node:
    text = scope.random.choice(["larger(<0>, <1>)", "rotated(<0>, n=<2>, y=<1>)", "second(<0>, <1>)"])
    count = [expression(scope, INT32, 0)] if "<2>" in text else []
    parts = (*_several(scope, dtype, depth, 2), *count)
    return Node(
        "helper", text if dtype is not BOOLEAN else text.replace("larger", "second"), parts, dtype.name
    )


def _lambda(scope: Scope, dtype: Type, depth: int) -> Node:
    return _binding("lambda", "(lambda {}: <0>)(<1>)", scope, dtype, depth, 1)


def _comprehension(scope: Scope, dtype: Type, depth: int) -> Node:
    text = f"[<0> for {{}} in (<1>, <2>)][{scope.random.randint(0, 1)}]"
    return _binding("comprehension", text, scope, dtype, depth, 2)


def _noted(scope: Scope, dtype: Type, depth: int) -> Node:
    text = f"noted(log, {scope.random.randint(1, 6)}, <0>)"
    return Node("noted", text, (expression(scope, dtype, depth),), dtype.name)


def _cell(scope: Scope, dtype: Type, depth: int) -> Node:
    cell = Node("cell", "cells[<0> & 3]", (expression(scope, INT32, depth),), INT32.name)
    return cell if dtype is INT32 else operation("convert", f"{dtype}(<0>)", dtype, cell)


def _binding(kind: str, text: str, scope: Scope, dtype: Type, depth: int, values: int) -> Node:
    arguments, name = _several(scope, dtype, 0, values), scope.new_local("x")
    bound = scope.add(name, dtype.name, is_writable=False)
    body = expression(scope, dtype, depth + 1)
    scope.readable.remove(bound)
    return Node(kind, text.format(name), (body, *arguments), dtype.name, binds=name)


def _operands(scope: Scope, dtype: Type, depth: int) -> list[Node]:
    return scope.random.sample([expression(scope, dtype, depth), operand(scope, dtype, depth)], 2)


def _several(scope: Scope, dtype: Type, depth: int, count: int) -> list[Node]:
    return [expression(scope, dtype, depth) for _ in range(count)]


def _number_type(scope: Scope) -> Type:
    return scope.random.choice([each for each in scope.types if each is not BOOLEAN])


MAKERS: dict[str, Callable[[Scope, Type, int], Node]] = {
    maker.__name__[1:]: maker
    for maker in (
        *(_name, _convert, _binary, _divide, _shift, _unary, _extreme, _compare, _chain, _member),
        *(_logic, _not, _conditional, _helper, _lambda, _comprehension, _noted, _cell),
    )
}
