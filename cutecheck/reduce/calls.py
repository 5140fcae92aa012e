"""Edits that take out parameters, methods and functions, along with their calls."""

import ast
import copy
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from cutecheck.reduce.syntax import Edit, Outline, assignment, is_simple


@dataclass(frozen=True)
class Site:
    call: ast.Call
    positional: list[ast.expr]  # `cute.compile(f, x)` passes x to f
    is_direct: bool


@dataclass(frozen=True)
class Argument:
    node: ast.AST  # with its keyword
    value: ast.expr


def call_sites(references: Sequence[ast.AST], script: Outline) -> list[Site]:
    sites = []
    for reference in references:
        call = script.parent[reference]
        if isinstance(call, ast.Call) and call.func is reference:
            sites.append(Site(call, call.args, True))
        elif (
            isinstance(call, ast.Call)
            and call.args[:1] == [reference]
            and "compile" in ast.unparse(call.func)
        ):
            sites.append(Site(call, call.args[1:], False))
    return sites


def arguments_of(site: Site, names: Sequence[str]) -> dict[str, Argument]:
    """By parameter, as far as that can be told."""
    plain = itertools.takewhile(lambda value: not isinstance(value, ast.Starred), site.positional)
    by_place = {name: Argument(value, value) for name, value in zip(names, plain, strict=False)}
    return by_place | {x.arg: Argument(x, x.value) for x in site.call.keywords if x.arg}


def parameters(script: Outline) -> Iterator[Edit]:
    """One that is still read gets the value of its last call."""
    for function in script.each(ast.FunctionDef):
        positional, defaults = _positional(function, script), _defaults(function)
        names = [parameter.arg for parameter in positional]
        given = [arguments_of(site, names) for site in call_sites(_references(function, script), script)]
        removals: dict[ast.arg, Edit] = {}
        for parameter in reversed([*positional, *function.args.kwonlyargs] if given else []):
            passed = [each[parameter.arg] for each in given if parameter.arg in each]
            value = passed[-1].value if passed else defaults.get(parameter)
            removal: Edit = {parameter: [], **{argument.node: [] for argument in passed}}
            if parameter in function.args.kwonlyargs:
                removal = {**removal, function.args: _without_keyword(function.args, parameter)}
            elif parameter in defaults:
                removal = {**removal, defaults[parameter]: []}
            if not script.uses(parameter):
                removals[parameter] = removal
            elif value and script.is_closed(value):
                substitution, setting = _bound(parameter, copy.deepcopy(value), script)
                first = function.body[0]
                removals[parameter] = {**removal, **substitution, first: [*setting, first]}
        unread = [removals[x] for x in positional if x in removals and not script.uses(x)]
        if len(unread) > 1:
            yield {node: new for removal in unread for node, new in removal.items()}
        yield from removals.values()


def methods(script: Outline) -> Iterator[Edit]:
    """One that has no use for `self` becomes a function. With `__call__`, that replaces each instance."""
    for owner in script.each(ast.ClassDef):
        for method in [member for member in owner.body if isinstance(member, ast.FunctionDef)]:
            own = method.args.args[:1] if _is_bound(method, script) else []
            is_call = method.name == "__call__"
            if any(map(script.uses, own)) or (method.name.startswith("__") and not is_call):
                continue
            function = copy.copy(method)
            function.name = _free_name(owner.name.lower() if is_call else method.name, script)
            wrappers = [x for x in method.decorator_list if ast.unparse(x) in ("staticmethod", "classmethod")]
            instances = [site.call for site in call_sites(script.uses(owner), script) if site.is_direct]
            references = instances if is_call else _references(method, script)
            name: ast.expr = ast.Name(function.name, ast.Load())
            if properties := [x for x in method.decorator_list if ast.unparse(x).endswith("property")]:
                name = ast.Call(name, [], [])
            dropped: Edit = {node: [] for node in (method, *own, *wrappers, *properties)}
            yield {**dropped, owner: [function, owner], **dict.fromkeys(references, name)}


def functions(script: Outline) -> Iterator[Edit]:
    """The body takes the place of its only call, or of every call if it is one expression."""
    for function in script.each(ast.FunctionDef):
        *steps, last = function.body
        result = last.value if isinstance(last, ast.Return) else None
        steps += [] if isinstance(last, ast.Return) else [last]
        sites = [site for site in call_sites(script.uses(function), script) if site.is_direct]
        leaves = (x for step in steps for x in ast.walk(step) if isinstance(x, ast.Return | ast.Yield))
        if not sites or len(sites) < len(script.uses(function)) or function in map(script.scope_of, leaves):
            continue
        if any(function in script.around(site.call) for site in sites):
            continue
        if len(sites) == 1:
            yield from _spliced(function, steps, result, sites[0], script)
        elif result and not steps:
            yield from _substituted(function, result, sites, script)


def _spliced(
    function: ast.FunctionDef, steps: list[ast.stmt], result: ast.expr | None, site: Site, script: Outline
) -> Iterator[Edit]:
    values, statement = _values(function, site, script), script.statement_of(site.call)
    if values is None or (function.decorator_list and script.scope_of(site.call) is script.tree):
        return
    edit: dict[ast.AST, Any] = {function: []}
    settings = []
    for (scope, name), variable in script.variables.items():
        if scope is not function:
            continue
        binder = variable.binders[0]
        clashes = any(
            (outer, name) in script.variables for outer in (script.scope_of(statement), script.tree)
        )
        new = _free_name(name, script) if clashes and isinstance(binder, ast.Name | ast.arg) else name
        names = [x for x in (*variable.binders, *variable.uses) if isinstance(x, ast.Name)]
        edit |= {x: ast.Name(new, x.ctx) for x in names}
        if isinstance(binder, ast.arg):
            substitution, setting = _bound(binder, values[binder], script, new)
            edit |= substitution
            settings += setting
    if isinstance(statement, ast.Expr) and not result:  # which may be a kernel's launch
        yield edit | {statement: [*settings, *steps]}
    else:
        yield edit | {statement: [*settings, *steps, statement], site.call: result or ast.Constant(None)}


def _substituted(
    function: ast.FunctionDef, result: ast.expr, sites: list[Site], script: Outline
) -> Iterator[Edit]:
    edit: dict[ast.AST, Any] = {function: []}
    for site in sites:
        values = _values(function, site, script)
        if values is None:
            return
        # What `deepcopy` takes as already copied, it puts in as it is.
        copies = {id(use): value for parameter, value in values.items() for use in script.uses(parameter)}
        edit[site.call] = copy.deepcopy(result, copies)
    yield edit


def _values(function: ast.FunctionDef, site: Site, script: Outline) -> dict[ast.arg, ast.expr] | None:
    """Of every parameter, or None if some can't be told."""
    positional, values = _positional(function, script), _defaults(function)
    given, wanted = arguments_of(site, [x.arg for x in positional]), [*positional, *function.args.kwonlyargs]
    values |= {x: given[x.arg].value for x in wanted if x.arg in given}
    if function.args.vararg:
        values[function.args.vararg] = ast.Tuple(site.positional[len(positional) :], ast.Load())
    return None if function.args.kwarg or set(wanted) - set(values) else values


def _bound(
    parameter: ast.arg, value: ast.expr, script: Outline, name: str = ""
) -> tuple[Edit, list[ast.stmt]]:
    """The value at each use of the parameter, or else an assignment."""
    variable = script.variable(parameter)
    if variable and len(variable.binders) == 1 and is_simple(value):
        return dict.fromkeys(variable.uses, value), []
    return {}, [assignment(name or parameter.arg, value)]


def _references(function: ast.FunctionDef, script: Outline) -> Sequence[ast.AST]:
    owner = script.parent[function]
    if not isinstance(owner, ast.ClassDef):
        return script.uses(function)
    if function.name != "__call__":
        return script.uses(owner) if function.name == "__init__" else script.attributes[function.name]
    made = [site.call for site in call_sites(script.uses(owner), script)]
    holders = [script.parent[call].targets[0] for call in made if isinstance(script.parent[call], ast.Assign)]
    return [*made, *(use for holder in holders for use in script.uses(holder))]


def _is_bound(function: ast.FunctionDef, script: Outline) -> bool:
    is_static = "staticmethod" in map(ast.unparse, function.decorator_list)
    return isinstance(script.parent[function], ast.ClassDef) and not is_static


def _positional(function: ast.FunctionDef, script: Outline) -> list[ast.arg]:
    return [*function.args.posonlyargs, *function.args.args][_is_bound(function, script) :]


def _defaults(function: ast.FunctionDef) -> dict[ast.arg, ast.expr]:
    signature = function.args
    by_place = zip(
        reversed(signature.posonlyargs + signature.args), reversed(signature.defaults), strict=False
    )
    by_name = zip(signature.kwonlyargs, signature.kw_defaults, strict=True)
    return {parameter: value for parameter, value in (*by_place, *by_name) if value}


def _without_keyword(signature: ast.arguments, parameter: ast.arg) -> ast.arguments:
    shorter, place = copy.copy(signature), signature.kwonlyargs.index(parameter)
    shorter.kw_defaults = signature.kw_defaults[:place] + signature.kw_defaults[place + 1 :]
    return shorter


def _free_name(name: str, script: Outline) -> str:
    taken = {x.name for x in script.variables.values() if not isinstance(x.scope, ast.ClassDef)}
    return next(
        x for x in itertools.chain([name], (f"{name}{n}" for n in itertools.count(2))) if x not in taken
    )
