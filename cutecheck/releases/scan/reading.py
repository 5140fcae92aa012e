"""Every use of an imported name in one file. The file is parsed, and never run."""

import ast
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from cutecheck.releases.scan.guards import (
    Caught,
    Fallback,
    Guards,
    Probe,
    Surrounding,
    Tested,
    Unevaluated,
    errors_named,
    fallen_back_from,
    gives_up,
    probes,
)
from cutecheck.releases.scan.name import Name
from cutecheck.releases.scan.scopes import Binding, Meaning, Scope

Around = tuple[Surrounding, ...]
Mention = tuple[int, list[Meaning], Scope, Around, set[str]]  # its line first, and last what it may raise
IMPORT_ERRORS = {"ImportError", "ModuleNotFoundError"}


@dataclass(frozen=True)
class Use:
    file: Path
    line: int
    meanings: list[Meaning]  # it works if any of them does
    guard: str
    falls_back_from: list[range]  # lines of the same file
    probes: list[Probe]
    assigned_later: set[str]  # names that its file sets only after it has run


@dataclass
class Reading:
    """A relative import's first part is its dots."""

    uses: list[Use]
    assigned: list[Name]  # attributes of imported things
    exports: dict[str, list[Meaning]]


def read(path: Path) -> Reading:
    with warnings.catch_warnings(action="ignore"):  # of odd escapes in their strings
        tree = ast.parse(path.read_bytes(), str(path))
    module, walk = Scope(), _Walk()
    walk.block(tree.body, module, ())
    mentions = walk.imports
    for node, scope, around in walk.loads:
        if meanings := scope.meanings(node):
            errors = IMPORT_ERRORS if meanings[0][1] == 0 else {"AttributeError", "NameError"}
            mentions.append((node.end_lineno or node.lineno, meanings, scope, around, errors))
    for call, scope, around in walk.calls:
        for keyword in call.keywords if (called := scope.meanings(call.func)) else []:
            if keyword.arg:
                meanings = [(name._replace(keyword=keyword.arg), len(name.parts)) for name, _ in called]
                mentions.append((keyword.lineno, meanings, scope, around, {"TypeError"}))
    assigned: dict[Name, tuple[Scope, int]] = {}  # where each is first set
    for node, scope, last_line in walk.stores:
        for name, _ in scope.meanings(node):
            assigned.setdefault(name, (scope, last_line))
    uses = []
    for line, meanings, scope, around, errors in mentions:
        later = {str(name) for name, (its, end) in assigned.items() if line <= end and scope in (its, module)}
        guard = walk.guards.guard(around, errors)
        uses.append(Use(path, line, meanings, guard, fallen_back_from(around), probes(around), later))
    exports = {variable: module.meanings_of_variable(variable) for variable in module.bindings}
    return Reading(uses, list(assigned), exports)


@dataclass
class _Walk:
    """Gathers first: what a variable means is known only once its whole scope has been seen."""

    imports: list[Mention] = field(default_factory=list)
    loads: list[tuple[ast.expr, Scope, Around]] = field(default_factory=list)
    calls: list[tuple[ast.Call, Scope, Around]] = field(default_factory=list)
    stores: list[tuple[ast.expr, Scope, int]] = field(default_factory=list)  # with the value's last line
    guards: Guards = field(default_factory=Guards)
    functions: dict[Scope, str] = field(default_factory=dict)
    has_lazy_annotations: bool = False

    def block(self, statements: list[ast.stmt], scope: Scope, around: Around) -> None:
        for statement in statements:
            self.statement(statement, scope, around)
            if isinstance(statement, ast.If) and isinstance(statement.body[-1], ast.Return | ast.Continue):
                around = (*around, Tested(statement.test, False, scope, self.guards))

    def statement(self, node: ast.stmt, scope: Scope, around: Around) -> None:
        match node:
            case ast.Import() | ast.ImportFrom():
                self.importing(node, scope, around)
            case ast.Assign(targets, value):
                self.assignment(targets, value, scope, around)
            case ast.AnnAssign(target, annotation, value):
                is_text = self.has_lazy_annotations or scope in self.functions
                self.each([annotation], scope, (*around, Unevaluated()) if is_text else around)
                if value:
                    self.assignment([target], value, scope, around)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                self.bind(node.name, None, scope, around)
                self.each(node.decorator_list, scope, around)
                # The DSL evaluates the annotations of what it decorates.
                is_text = self.has_lazy_annotations and not node.decorator_list
                hints = [x.annotation for x in _parameters(node.args)] + [node.returns]
                self.each(hints, scope, (*around, Unevaluated()) if is_text else around)
                inner = self.function(node.args, scope, around)
                self.functions[inner] = node.name
                # It is called after the `try` around its `def` has ended.
                self.block(node.body, inner, tuple(x for x in around if not isinstance(x, Caught)))
            case ast.ClassDef():
                self.bind(node.name, None, scope, around)
                self.each([*node.decorator_list, *node.bases, *node.keywords], scope, around)
                self.block(node.body, scope.inner(is_class=True), around)
            case ast.Global(variables) | ast.Nonlocal(variables) if scope.parent:
                owner = scope.module if isinstance(node, ast.Global) else scope.parent
                scope.lent |= dict.fromkeys(variables, owner)
            case ast.If(test, body, otherwise):
                self.each([test], scope, around)
                for arm, runs_if in ((body, True), (otherwise, False)):
                    self.block(arm, scope, (*around, Tested(test, runs_if, scope, self.guards)))
            case ast.Try() | ast.TryStar():
                self.trying(node, scope, around)
            case ast.With(items, body):
                self.each(items, scope, around)
                for item in items:
                    match item.context_expr:
                        case ast.Call(ast.Name("suppress") | ast.Attribute(attr="suppress"), errors):
                            around = (*around, Caught(errors_named([*errors])))
                self.block(body, scope, around)
            case _:
                if isinstance(node, ast.Return) and node.value:
                    self.guards.note(self.functions.get(scope, ""), node.value, scope, around)
                self.each(ast.iter_child_nodes(node), scope, around)

    def importing(self, node: ast.Import | ast.ImportFrom, scope: Scope, around: Around) -> None:
        for alias in node.names:
            if isinstance(node, ast.Import):
                name = Name.of_module(alias.name)
                bound = name if alias.asname else Name.of_module(name.parts[0])
            else:
                parts = tuple(filter(None, ["." * node.level, *(node.module or "").split(".")]))
                name = bound = Name(parts + (alias.name,) * (alias.name != "*"), len(parts))
                self.has_lazy_annotations |= name.parts == ("__future__", "annotations")
            if alias.name == "*":
                scope.stars.append(name)
            else:
                self.bind(alias.asname or bound.parts[-1], bound, scope, around)
            module = Name(name.parts[: name.imported], name.imported)
            self.imports.append((node.lineno, [(module, 0)], scope, around, IMPORT_ERRORS))
            self.imports.append((alias.lineno, [(name, name.imported)], scope, around, {"ImportError"}))

    def assignment(self, targets: list[ast.expr], value: ast.expr, scope: Scope, around: Around) -> None:
        for target in targets:
            match target, value:
                case ast.Tuple(several), ast.Tuple(values) if len(several) == len(values):
                    for one, its in zip(several, values, strict=True):
                        self.assignment([one], its, scope, around)
                case ast.Name(variable), _:
                    self.guards.note(variable, value, scope, around)
                    if not (isinstance(value, ast.Constant) and value.value is None):
                        self.bind(variable, (value, scope), scope, around)
                case _:
                    if isinstance(target, ast.Attribute):
                        self.guards.note(target.attr, value, scope, around)
                        self.stores.append((target, scope, value.end_lineno or value.lineno))
                    self.each([target], scope, around)
        self.each([value], scope, around)

    def bind(self, variable: str, binding: Binding, scope: Scope, around: Around) -> None:
        """A stand-in that a handler defines leaves the import that it stands for to be checked."""
        if binding or not (around and isinstance(around[-1], Fallback)):
            scope.bind(variable, binding)

    def trying(self, node: ast.Try | ast.TryStar, scope: Scope, around: Around) -> None:
        going_on = [handler.type for handler in node.handlers if not gives_up(handler)]
        self.block(node.body, scope, (*around, Caught(errors_named(going_on))))
        fallback = Fallback(range(node.lineno, (node.body[-1].end_lineno or 0) + 1))
        for handler in node.handlers:
            self.each([handler.type], scope, around)
            if handler.name:
                scope.bind(handler.name, None)
            self.block(handler.body, scope, (*around, fallback) if errors_named([handler.type]) else around)
        self.block(node.orelse + node.finalbody, scope, around)

    def function(self, arguments: ast.arguments, scope: Scope, around: Around) -> Scope:
        self.each([*arguments.defaults, *arguments.kw_defaults], scope, around)
        inner = scope.inner()
        for parameter in _parameters(arguments):
            inner.bind(parameter.arg, None)
        return inner

    def each(self, nodes: Iterable[ast.AST | None], scope: Scope, around: Around) -> None:
        for node in nodes:
            match node:
                case ast.Name(variable, context):
                    if isinstance(context, ast.Store):
                        scope.bind(variable, None)
                    elif scope.module.stars:
                        self.loads.append((node, scope, around))
                case ast.Constant() | ast.operator() | ast.expr_context() | None:
                    pass
                case ast.Attribute(owner, _, context):
                    if not isinstance(context, ast.Store):
                        self.loads.append((node, scope, around))
                    while isinstance(context, ast.Load) and isinstance(owner, ast.Attribute):
                        owner = owner.value
                    self.each([owner], scope, around)
                case ast.Call(function, arguments, keywords):
                    self.loads.append((node, scope, around))
                    self.calls += [(node, scope, around)] * bool(keywords)
                    self.each([function, *arguments, *keywords], scope, around)
                case ast.stmt():
                    self.statement(node, scope, around)
                case ast.IfExp(test, one, other):
                    self.each([test], scope, around)
                    for arm, runs_if in ((one, True), (other, False)):
                        self.each([arm], scope, (*around, Tested(test, runs_if, scope, self.guards)))
                case ast.BoolOp(operator, values):
                    tests = [Tested(x, isinstance(operator, ast.And), scope, self.guards) for x in values]
                    for index, value in enumerate(values):
                        self.each([value], scope, (*around, *tests[:index]))
                case ast.Lambda(parameters, body):
                    self.each([body], self.function(parameters, scope, around), around)
                case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                    self.each(ast.iter_child_nodes(node), scope.inner(), around)
                case _:
                    if isinstance(node, ast.MatchAs | ast.MatchStar) and node.name:
                        scope.bind(node.name, None)
                    self.each(ast.iter_child_nodes(node), scope, around)


def _parameters(arguments: ast.arguments) -> list[ast.arg]:
    starred = filter(None, (arguments.vararg, arguments.kwarg))
    return [*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs, *starred]
