"""A script's tree with its names resolved, and edits to it."""

import ast
import builtins
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

Edit = Mapping[Any, ast.AST | Sequence[ast.AST]]  # what takes each node's place; [] drops it
Node = TypeVar("Node")

WIDTH = 110
FUNCTIONS = ast.FunctionDef, ast.AsyncFunctionDef
COMPREHENSIONS = ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp
GIVEN_NAMES = {*vars(builtins), "__file__", "__class__"}


@dataclass
class Variable:
    name: str
    scope: ast.AST
    binders: list[ast.AST] = field(default_factory=list)
    uses: list[ast.Name] = field(default_factory=list)


class Outline:
    def __init__(self, source: str) -> None:
        self.tree = ast.parse(source)
        self.nodes = list(ast.walk(self.tree))  # the outermost first
        self.parent: dict[ast.AST, Any] = {x: node for node in self.nodes for x in ast.iter_child_nodes(node)}
        self.variables: dict[tuple[ast.AST, str], Variable] = {}
        self.undefined: set[str] = set()
        self._variable_of: dict[ast.AST, Variable] = {}
        self._resolve()

    def each(self, kind: type[Node]) -> list[Node]:
        return [node for node in self.nodes if isinstance(node, kind)]

    def variable(self, node: ast.AST) -> Variable | None:
        """The one that a node binds or reads."""
        return self._variable_of.get(node)

    def uses(self, binder: ast.AST) -> list[ast.Name]:
        variable = self.variable(binder)
        return variable.uses if variable else []

    def around(self, node: ast.AST) -> Iterator[Any]:
        while node in self.parent:
            node = self.parent[node]
            yield node

    def statement_of(self, node: ast.AST) -> ast.stmt:
        return next(outer for outer in self.around(node) if isinstance(outer, ast.stmt))

    def scope_of(self, node: ast.AST) -> ast.AST:
        """A function's decorators, defaults and annotations belong to the scope around it."""
        inner = node
        for outer in self.around(node):
            if isinstance(outer, (*FUNCTIONS, ast.ClassDef, ast.Lambda)):
                in_body = inner is outer.body if isinstance(outer, ast.Lambda) else inner in outer.body
                if in_body or isinstance(node, ast.arg):
                    return outer
            elif isinstance(outer, COMPREHENSIONS):
                return outer
            inner = outer
        return self.tree

    def is_closed(self, expression: ast.AST) -> bool:
        """Whether it means the same anywhere in the script."""
        own = {self.tree, *ast.walk(expression)}
        return all(found.scope in own for found in map(self.variable, ast.walk(expression)) if found)

    @cached_property
    def attributes(self) -> Mapping[str, list[ast.Attribute]]:
        """Where each is read, of anything but a module. Whose it is can't be known."""
        found = defaultdict(list)
        for node in self.each(ast.Attribute):
            owner: ast.expr = node
            while isinstance(owner, ast.Attribute):
                owner = owner.value
            variable = self.variable(owner)
            if isinstance(node.ctx, ast.Load) and not (
                variable and isinstance(variable.binders[0], ast.alias)
            ):
                found[node.attr].append(node)
        return found

    @cached_property
    def size(self) -> tuple[int, ...]:
        """Every edit must lessen it. Inlining may add to a later part, as it takes from an earlier one."""
        functions = self.each(ast.FunctionDef)
        methods = sum(isinstance(self.parent[function], ast.ClassDef) for function in functions)
        stores = sum(isinstance(getattr(node, "ctx", None), ast.Store) for node in self.nodes)
        statements = sum(not isinstance(node, ast.Pass) for node in self.each(ast.stmt))
        reads = sum(isinstance(getattr(node, "ctx", None), ast.Load) for node in self.nodes)
        return methods, len(functions), len(self.each(ast.arg)), stores, statements, reads, len(self.nodes)

    def _resolve(self) -> None:
        declared = {
            (self.scope_of(node), name): isinstance(node, ast.Global)
            for node in self.nodes
            if isinstance(node, ast.Global | ast.Nonlocal)
            for name in node.names
        }
        for node in self.nodes:
            if name := _bound_name(node):
                scope = self.scope_of(node)
                while (scope, name) in declared and scope is not self.tree:
                    scope = self.tree if declared[scope, name] else self.scope_of(scope)
                variable = self.variables.setdefault((scope, name), Variable(name, scope))
                variable.binders.append(node)
                self._variable_of[node] = variable
        for node in self.each(ast.Name):
            if not isinstance(node.ctx, ast.Store):
                self._resolve_use(node)
        for node in self.each(ast.AugAssign):
            changed = self.variable(node.target)
            if changed and all(isinstance(self.parent[x], ast.AugAssign) for x in changed.binders):
                self.undefined.add(changed.name)

    def _resolve_use(self, use: ast.Name) -> None:
        scope = self.scope_of(use)
        while (scope, use.id) not in self.variables and scope is not self.tree:
            scope = self.scope_of(scope)
            while isinstance(scope, ast.ClassDef):  # whose names its methods don't see
                scope = self.scope_of(scope)
        if variable := self.variables.get((scope, use.id)):
            variable.uses.append(use)
            self._variable_of[use] = variable
        elif use.id not in GIVEN_NAMES:
            self.undefined.add(use.id)


def _bound_name(node: ast.AST) -> str | None:
    match node:
        case ast.Name(name, ast.Store()) | ast.arg(name):
            return name
        case ast.alias():
            return node.asname or node.name.partition(".")[0]
    return getattr(node, "name", None)  # of a definition, a handler or a pattern


def edited(tree: ast.Module, edit: Edit) -> str:
    return ast.unparse(ast.fix_missing_locations(_rebuilt(tree, edit)[0])) + "\n"


def _rebuilt(node: Any, edit: Edit) -> list[Any]:
    """A copy. The edit applies within what it puts in too, which may hold the very node that it replaces."""
    if not isinstance(node, ast.AST):
        return [node]
    if node in edit:
        put, rest = edit[node], {key: value for key, value in edit.items() if key is not node}
        return [new for one in (put if isinstance(put, Sequence) else [put]) for new in _rebuilt(one, rest)]
    fields: dict[str, Any] = {}
    for name, value in ast.iter_fields(node):
        if isinstance(value, list):
            fields[name] = [new for one in value for new in _rebuilt(one, edit)]
        else:
            fields[name] = next(iter(_rebuilt(value, edit)), None)
    if isinstance(node, ast.Import | ast.ImportFrom) and not fields["names"]:
        return []
    if isinstance(fields.get("body"), list):
        body = [statement for statement in fields["body"] if not isinstance(statement, ast.Pass)]
        fields["body"] = body if body or isinstance(node, ast.Module) else [ast.Pass()]
    return [type(node)(**fields)]


def assignment(target: ast.expr | str, value: ast.expr) -> ast.Assign:
    return ast.Assign([ast.Name(target, ast.Store()) if isinstance(target, str) else target], value, lineno=0)


def is_simple(expression: ast.AST) -> bool:
    """Whether it can be written many times: it is short, calls nothing and makes nothing that changes."""
    plain = ast.Constant, ast.Name, ast.Attribute, ast.Tuple, ast.UnaryOp, ast.unaryop, ast.expr_context
    return (
        all(isinstance(node, plain) for node in ast.walk(expression)) and len(ast.unparse(expression)) <= 40
    )
