"""Edits that put a value where its name stood."""

import ast
import contextlib
import copy
from collections.abc import Iterator

from cutecheck.reduce.calls import arguments_of, call_sites
from cutecheck.reduce.syntax import WIDTH, Edit, Outline, assignment, is_simple

ARITHMETIC = ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod


def assigned(script: Outline) -> Iterator[Edit]:
    """Variables that are set once."""
    for variable in script.variables.values():
        if len(variable.binders) > 1 or not variable.uses or isinstance(variable.scope, ast.ClassDef):
            continue
        if found := _value_of(variable.binders[0], script):
            value, removal = found
            if is_simple(value) or (len(variable.uses) == 1 and _fits(value, variable.uses[0], script)):
                yield {**removal, **dict.fromkeys(variable.uses, value)}


def _value_of(binder: ast.AST, script: Outline) -> tuple[ast.expr, Edit] | None:
    """What is assigned to it, and the edit that takes that assignment out."""
    outer = script.parent[binder]
    match outer, script.parent.get(outer):
        case ast.Assign([_], value) | ast.AnnAssign(value=ast.expr() as value), _:
            return value, {outer: []}
        case ast.Tuple(names), ast.Assign([_], ast.Tuple(values)) as whole if len(names) == len(values):
            value = values[names.index(binder)]  # type: ignore[arg-type]
            others = [assignment(*pair) for pair in zip(names, values, strict=True) if pair[0] is not binder]
            return value, {whole: others}
    return None


def _fits(value: ast.expr, use: ast.Name, script: Outline) -> bool:
    """One long line is no gain on two short ones."""
    statement = script.statement_of(use)
    line = next((line for line in ast.unparse(statement).splitlines() if use.id in line), "")
    return statement.col_offset + len(line) - len(use.id) + len(ast.unparse(value)) <= WIDTH


def attributes(script: Outline) -> Iterator[Edit]:
    """Those of the script's own classes: set on `self`, set in the class, or a dataclass's fields."""
    for node in script.each(ast.Attribute):
        found = isinstance(node.ctx, ast.Store) and _value_of(node, script)
        if found and ast.unparse(node.value) == "self" and script.is_closed(found[0]):
            yield {**found[1], **dict.fromkeys(script.attributes[node.attr], found[0])}
    for owner in script.each(ast.ClassDef):
        fields = [x for x in owner.body if isinstance(x, ast.AnnAssign)]
        names = [ast.unparse(field.target) for field in fields]
        given = [arguments_of(site, names) for site in call_sites(script.uses(owner), script)]
        for member in reversed(owner.body):
            match member:
                case ast.Assign([ast.Name(name)], default) | ast.AnnAssign(ast.Name(name), value=default):
                    passed = [each[name] for each in given if name in each]
                    value = passed[-1].value if passed else default
                    if value and script.is_closed(value):
                        removal: Edit = {member: [], **{argument.node: [] for argument in passed}}
                        yield {**removal, **dict.fromkeys(script.attributes[name], copy.deepcopy(value))}


def options(script: Outline) -> Iterator[Edit]:
    """Those of argparse, each as its default."""
    for call in script.each(ast.Call):
        if ast.unparse(call.func).endswith(".add_argument") and isinstance(script.parent[call], ast.Expr):
            given = {keyword.arg: keyword.value for keyword in call.keywords}
            flag = max((str(getattr(x, "value", "")) for x in call.args), key=len, default="")
            name = getattr(given.get("dest"), "value", flag.lstrip("-").replace("-", "_"))
            unset = {"store_true": False, "store_false": True}.get(getattr(given.get("action"), "value", ""))
            value = given.get("default", ast.Constant(unset))
            yield {script.parent[call]: [], **dict.fromkeys(script.attributes[name], value)}


def folded(script: Outline) -> Iterator[Edit]:
    """All at once: what inlining has left to be worked out."""
    edit: dict[ast.AST, ast.AST] = {}
    for node in script.nodes:
        with contextlib.suppress(ArithmeticError, LookupError, TypeError, ValueError):
            if value := _worked_out(node, script):
                edit[node] = value
    if edit:
        yield edit


def _worked_out(node: ast.AST, script: Outline) -> ast.expr | None:
    match node:
        case ast.BinOp(ast.Constant(int() | float()), operator, ast.Constant(int() | float())):
            number = eval(ast.unparse(node)) if isinstance(operator, ARITHMETIC) else -1
            return ast.Constant(number) if 0 <= number < float("inf") else None
        case ast.Subscript(ast.Tuple(values) | ast.List(values), ast.Constant(int(index)), ast.Load()):
            return values[index]
        case ast.Subscript(ast.Dict(keys, values), ast.Constant(key), ast.Load()):
            return values[[getattr(x, "value", None) for x in keys].index(key)]
        case ast.Call(ast.Name("len"), [ast.Tuple(values) | ast.List(values)]):
            return ast.Constant(len(values))
        case ast.JoinedStr(parts) if not isinstance(script.parent[node], ast.FormattedValue):
            if not any(isinstance(x, ast.Name | ast.Call | ast.BinOp) for y in parts for x in ast.walk(y)):
                return ast.Constant(eval(ast.unparse(node)))
    return None
