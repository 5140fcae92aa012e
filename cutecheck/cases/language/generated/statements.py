"""A random statement. Every loop ends by construction, and every variable keeps its type."""

from collections.abc import Callable

from cutecheck.cases.language.generated.expressions import expression, masked, operand, operation, symbols_of
from cutecheck.cases.language.generated.scope import CONTAINERS, Scope
from cutecheck.cases.language.generated.tree import Node, block
from cutecheck.cases.language.ranges import STEP
from cutecheck.check.presence import is_installed, is_present
from cutecheck.oracle.scalars.types import BOOLEAN, INT32, TYPES, Type

SIMPLE = {"assign": 4, "update": 4, "swap": 0.7, "rebuild": 0.5, "store": 0.5}
COMPOUND = {"if": 1.5, "if_else": 1, "elif": 0.7, "for": 1, "for_between": 1, "while": 1, "temporary": 0.5}
STAGED = {"const_if": 0.4, "const_for": 0.3, "tuple_for": 0.3}
HINTS = ("", "", ", unroll=1", ", unroll=2", ", unroll=3", ", unroll_full=True")


def statement(scope: Scope, nesting: int) -> Node:
    return MAKERS[scope.choose(SIMPLE | COMPOUND | STAGED if nesting else SIMPLE)](scope, nesting - 1)


def _assign(scope: Scope, nesting: int) -> Node:
    target = scope.random.choice(scope.writable)
    return Node("assign", f"{target.text} = <0>", (_value(scope, TYPES[target.dtype]),))


def _update(scope: Scope, nesting: int) -> Node:
    target = scope.random.choice(scope.writable)
    dtype = TYPES[target.dtype]
    symbol, value = scope.random.choice(symbols_of(dtype)), operand(scope, dtype, scope.policy.depth - 1)
    spelled_out = operation(symbol, f"(<0> {symbol} <1>)", dtype, target, value).watched
    watched = f"{target.text} = {spelled_out.replace('<0>', target.text).replace('<1>', '<0>')}"
    return Node(f"{symbol}=", f"{target.text} {symbol}= <0>", (value,), watched=watched)


def _swap(scope: Scope, nesting: int) -> Node:
    first, second = scope.random.sample(scope.writable, 2)
    values = _value(scope, TYPES[first.dtype]), first if first.dtype == second.dtype else second
    return Node("swap", f"{first.text}, {second.text} = <0>, <1>", values)


def _rebuild(scope: Scope, nesting: int) -> Node:
    if not scope.containers:
        return _assign(scope, nesting)
    name = scope.random.choice(list(scope.containers))
    values = tuple(_value(scope, TYPES[item.dtype]) for item in scope.containers[name])
    return Node("rebuild", f"{name} = {CONTAINERS[name][0]}", values)


def _store(scope: Scope, nesting: int) -> Node:
    return Node("store", "cells[<0> & 3] = <1>", (expression(scope, INT32, 1), _value(scope, INT32)))


def _if(scope: Scope, nesting: int) -> Node:
    return Node("if", "if <0>:\n    <1>", (_condition(scope), _body(scope, nesting)))


def _if_else(scope: Scope, nesting: int) -> Node:
    parts = _condition(scope), _body(scope, nesting), _body(scope, nesting)
    return Node("if_else", "if <0>:\n    <1>\nelse:\n    <2>", parts)


def _elif(scope: Scope, nesting: int) -> Node:
    parts = _condition(scope), _condition(scope), _body(scope, 0), _body(scope, nesting), _body(scope, 0)
    return Node("elif", "if <0>:\n    <2>\nelif <1>:\n    <3>\nelse:\n    <4>", parts)


def _for(scope: Scope, nesting: int) -> Node:
    dtype = _bound_type(scope)
    bounds = scope.random.choice(["<0>", "1, <0>", "<0>, 0, -1", "<0>, 6, 2", "5, <0>, -2"])
    return _range_loop("for", bounds, [masked(expression(scope, dtype, 1), 3)], dtype, scope, nesting)


def _for_between(scope: Scope, nesting: int) -> Node:
    """A few trips from wherever a variable stands, which may be at its type's limit."""
    dtype, step = _bound_type(scope), scope.random.choice([1, 2, 3, -1, -2, -3])
    start = expression(scope, dtype, 0)
    length = masked(expression(scope, dtype, 1), 3)
    parts, bounds = [length], f"{start.text}, {start.text} {'+' if step > 0 else '-'} <0>, {step}"
    if scope.random.random() < 0.3 and (dtype is INT32 or not is_present(STEP.name)):
        parts.append(expression(scope, INT32, 0))
        bounds = f"{bounds.rpartition(',')[0]}, (<1> & 3) * 2 - 3"
    return _range_loop("for_between", bounds, parts, dtype, scope, nesting)


def _while(scope: Scope, nesting: int) -> Node:
    """Its limit is masked in its own text, where shrinking can't take the mask away."""
    name, limit = scope.new_local("i"), expression(scope, INT32, 0)
    parts = [limit, _body(scope, nesting, name, INT32)]
    test = watched = f"{name} < (<0> & 3)"
    if scope.random.random() < 0.4:
        parts.append(expression(scope, BOOLEAN, 1))
        test, watched = f"{test} and <2>", f"all([{test}, <2>])"
    text = f"{name} = Int32(0)\nwhile {{}}:\n    {name} += 1\n    <1>"
    return Node("while", text.format(test), tuple(parts), watched=text.format(watched), binds=name)


def _temporary(scope: Scope, nesting: int) -> Node:
    name, dtype = scope.new_local("t"), scope.random.choice(scope.types)
    parts = _value(scope, dtype), _body(scope, nesting, name, dtype, is_writable=True)
    return Node("temporary", f"{name} = <0>\n<1>", parts, binds=name)


def _const_if(scope: Scope, nesting: int) -> Node:
    text = f"if cutlass.const_expr({scope.random.random() < 0.5}):\n    <0>\nelse:\n    <1>"
    return Node("const_if", text, (_body(scope, nesting), _body(scope, nesting)))


def _const_for(scope: Scope, nesting: int) -> Node:
    text = f"for _ in cutlass.range_constexpr({scope.random.randint(0, 2)}):\n    <0>"
    return Node("const_for", text, (_body(scope, nesting),))


def _tuple_for(scope: Scope, nesting: int) -> Node:
    name, dtype = scope.new_local("t"), scope.random.choice(scope.types)
    parts = expression(scope, dtype, 0), expression(scope, dtype, 1), _body(scope, nesting, name, dtype)
    return Node("tuple_for", f"for {name} in (<0>, <1>):\n    <2>", parts, binds=name)


def _range_loop(kind: str, bounds: str, parts: list[Node], dtype: Type, scope: Scope, nesting: int) -> Node:
    """No page gives the index a type, so any but an Int32 is converted before it is used."""
    name, hint = scope.new_local("i"), scope.random.choice(HINTS)
    body = _body(scope, nesting, name if dtype is INT32 else f"{dtype}({name})", dtype)
    text = f"for {name} in {'cutlass.' * bool(hint)}range({bounds}{hint}):\n    <{len(parts)}>"
    watched = f"for {name} in watched_range({bounds}):\n    <{len(parts)}>"
    return Node(kind, text, (*parts, body), watched=watched, binds=name)


def _bound_type(scope: Scope) -> Type:
    integers = [each for each in scope.types if not each.is_float and each is not BOOLEAN]
    return scope.random.choice([each for each in integers if each.width == 32 or is_installed(">=4.6")])


def _body(
    scope: Scope, nesting: int, local: str = "", dtype: Type = INT32, is_writable: bool = False
) -> Node:
    readable, writable = list(scope.readable), list(scope.writable)
    if local:
        scope.readable += [scope.add(local, dtype.name, is_writable)] * 2  # it is likelier to be used
    statements = [statement(scope, nesting) for _ in range(scope.random.choice([1, 1, 2, 2, 3]))]
    scope.readable, scope.writable = readable, writable
    return block(*statements)


def _condition(scope: Scope) -> Node:
    dtype = BOOLEAN if scope.random.random() < 0.9 else scope.random.choice(scope.types)
    return expression(scope, dtype, max(1, scope.policy.depth - 1))


def _value(scope: Scope, dtype: Type) -> Node:
    return expression(scope, dtype, scope.policy.depth)


MAKERS: dict[str, Callable[[Scope, int], Node]] = {
    maker.__name__[1:]: maker
    for maker in (
        *(_assign, _update, _swap, _rebuild, _store, _if, _if_else, _elif, _for, _for_between, _while),
        *(_temporary, _const_if, _const_for, _tuple_for),
    )
}
