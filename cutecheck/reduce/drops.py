"""Edits that take something out of a script. Each function yields them in the order worth trying."""

import ast
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from cutecheck.reduce.syntax import FUNCTIONS, Edit, Outline, assignment

SHORTEST_SPLIT_BLOCK = 6  # statements
MOST_NUMBERS = 4


def dead_code(script: Outline) -> Iterator[Edit]:
    """All at once: whatever nothing reads, if making it has no effect that can be seen here."""
    dead = [x for x in script.nodes if isinstance(x, ast.stmt | ast.alias) and _is_dead(x, script)]
    if dead:
        yield {node: [] for node in dead}


def _is_dead(node: ast.AST, script: Outline) -> bool:
    def is_unread(binder: ast.AST) -> bool:
        if isinstance(binder, ast.Tuple):
            return all(map(is_unread, binder.elts))
        if isinstance(binder, ast.Attribute):
            return ast.unparse(binder.value) == "self" and not script.attributes[binder.attr]
        variable = script.variable(binder)
        if variable and isinstance(variable.scope, ast.ClassDef):
            return not (variable.uses or script.attributes[variable.name] or variable.name.startswith("__"))
        return bool(variable and not variable.uses and variable.name != "*")

    match node:
        case ast.Expr(ast.Constant() | ast.Name()):
            return True
        case ast.Assign():
            calls = any(isinstance(x, ast.Call) for x in ast.walk(node))
            return not calls and all(map(is_unread, node.targets))
        case ast.alias():
            return is_unread(node) and getattr(script.parent[node], "module", "") != "__future__"
    return isinstance(node, (*FUNCTIONS, ast.ClassDef)) and is_unread(node)


def statements(script: Outline) -> Iterator[Edit]:
    """Outer blocks first, and each from its end, since later statements use what earlier ones make."""
    for node in script.nodes:
        for name in ("body", "orelse", "finalbody", "handlers", "cases"):
            if isinstance(block := getattr(node, name, None), list):
                yield from (dict.fromkeys(run, ()) for run in _runs(block, SHORTEST_SPLIT_BLOCK))


def _runs(items: list[Any], shortest_split: int) -> Iterator[list[Any]]:
    """Halves, then quarters, down to single items."""
    length = len(items) // 2 if len(items) >= shortest_split else 1
    while length:
        yield from (items[max(0, end - length) : end] for end in range(len(items), 0, -length))
        length //= 2


def wrappers(script: Outline) -> Iterator[Edit]:
    """A compound statement gives way to one of its blocks."""
    for node in script.nodes:
        match node:
            case ast.If() | ast.While():
                yield from ({node: block} for block in (node.body, node.orelse) if block)
            case ast.With():
                yield {node: node.body}
            case ast.Try():
                yield {node: [*node.body, *node.orelse, *node.finalbody]}
            case ast.For():
                yield {node: node.body}
                for value in reversed(getattr(node.iter, "elts", [ast.Constant(0)])):
                    yield {node: [assignment(node.target, value), *node.body]}


def items(script: Outline) -> Iterator[Edit]:
    """Arguments, decorators, imported names and the like. A tuple is mostly a shape, and stays whole."""
    for node in script.nodes:
        match node:
            case ast.Call():
                yield from ({item: []} for item in (*node.keywords, *node.args[-1:]))
            case ast.List() | ast.Set():
                yield from (dict.fromkeys(run, ()) for run in _runs(node.elts, 4))
            case ast.Tuple() if getattr(script.parent[node], "iter", None) is node:
                yield from (dict.fromkeys(run, ()) for run in _runs(node.elts, 4))
            case ast.Dict() if all(node.keys):
                pairs = list(zip(node.keys, node.values, strict=True))
                yield from ({x: [] for pair in run for x in pair} for run in _runs(pairs, 4))
            case ast.Import(names) | ast.ImportFrom(_, names):
                yield from ({name: []} for name in names)
            case ast.FunctionDef():
                yield from ({item: []} for item in (*node.decorator_list, node.returns) if item)
            case ast.ClassDef():
                yield from ({item: []} for item in (*node.decorator_list, *node.bases))
            case ast.AnnAssign(value=ast.expr() as value):
                yield {node: assignment(node.target, value)}
            case ast.Assign(value=ast.Call()) if not any(script.uses(x) for x in _stored(node)):
                yield {node: ast.Expr(node.value)}
            case ast.Return(ast.expr() as value):
                yield {node: ast.Expr(value)}


def _stored(statement: ast.Assign) -> list[ast.Name]:
    return [x for x in ast.walk(statement) if isinstance(x, ast.Name) and isinstance(x.ctx, ast.Store)]


def operands(script: Outline) -> Iterator[Edit]:
    """An expression gives way to a part of itself."""
    for node in script.nodes:
        parts: list[ast.expr] = []
        match node:
            case ast.IfExp():
                parts = [node.body, node.orelse]
            case ast.BoolOp():
                parts = node.values
            case ast.BinOp():
                parts = [node.left, node.right]
            case ast.Subscript(ctx=ast.Load()):
                parts = [node.value]
            case ast.Call(ast.Attribute(owner, name)) if node.func in script.attributes[name]:
                parts = [owner, *node.args]
            case ast.Call():
                parts = node.args
        if isinstance(node, ast.Call):
            parts = [x for x in parts if not isinstance(x, ast.Constant | ast.Starred | ast.JoinedStr)]
        yield from ({node: part} for part in parts)


def repeated_imports(script: Outline) -> Iterator[Edit]:
    """Names from one module come in one statement."""
    imports = [node for node in script.tree.body if isinstance(node, ast.ImportFrom)]
    for first, second in itertools.combinations(imports, 2):
        if first.module == second.module:
            yield {first: ast.ImportFrom(first.module, first.names + second.names, first.level), second: []}


def variables_by_any_number(script: Outline) -> Iterator[Edit]:
    """A size that is read off a tensor mostly stands in the script, where the tensor is made."""
    numbers = {node.value for node in script.each(ast.Constant) if type(node.value) is int}
    return variables(script, sorted(numbers - {0, 1})[:MOST_NUMBERS])


def variables(script: Outline, numbers: Sequence[int] = (1, 0)) -> Iterator[Edit]:
    """One that is computed gives way to a small number, which frees all that went into it."""
    for variable in reversed(script.variables.values()):
        binder = variable.binders[0]
        if (
            isinstance(binder, ast.Name)
            and len(variable.binders) == 1
            and _may_be_number(variable.uses, script)
        ):
            made = script.statement_of(binder)
            if isinstance(made, ast.Assign) and any(isinstance(x, ast.Call) for x in ast.walk(made)):
                yield from (dict.fromkeys(variable.uses, ast.Constant(number)) for number in numbers)


def _may_be_number(uses: list[ast.Name], script: Outline) -> bool:
    def is_asked_into(use: ast.Name) -> bool:
        outer = script.parent[use]
        owner = (
            outer.value if isinstance(outer, ast.Attribute | ast.Subscript) else getattr(outer, "func", None)
        )
        return owner is use

    return bool(uses) and not any(map(is_asked_into, uses))
