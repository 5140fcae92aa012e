"""Copy top-level names, and only what they need, out of kernels/ and cutecheck/standalone/.

Nothing is renamed, so the copies of several modules can share one file only because no two names are alike.
"""

import ast
import dataclasses
import importlib
import inspect
import re
import symtable
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from types import SimpleNamespace
from typing import Any

OURS = ("kernels.", "cutecheck.standalone.")


@dataclass(frozen=True, order=True)
class Import:
    origin: str  # what follows `from`, if anything
    name: str  # with its `as`

    @property
    def is_standard(self) -> bool:
        return re.split(r"[. ]", self.origin or self.name)[0] in sys.stdlib_module_names


@dataclass
class Lifted:
    imports: set[Import] = field(default_factory=set)
    definitions: dict[str, str] = field(default_factory=dict)  # by name, each after those that it uses
    construction: str = ""  # source that builds the kernel, if one was lifted

    @property
    def source(self) -> str:
        """A module that defines them all."""
        return "\n\n\n".join(["\n".join(import_lines(self.imports)), *self.definitions.values()]) + "\n"


def lift(*things: Any) -> Lifted:
    """Each is a function, a class, or a name as `kernels.gemm.tuned_gemm:TUNED_THREADS`.

    >>> from cutecheck.standalone.layouts import layout_table
    >>> list(lift(layout_table).definitions)
    ['layout_offsets', 'layout_table']
    """
    lifter = _Lifter()
    for thing in things:
        lifter.add(*(thing.split(":") if isinstance(thing, str) else (thing.__module__, thing.__name__)))
    return lifter.lifted


def lift_kernel(kernel: Any, method: str) -> Lifted:
    """Its class, without the branches, methods and fields that this instance's `method` never reaches."""
    module, name = type(kernel).__module__, type(kernel).__name__
    source = _reachable_members(_folded(_module(module).definitions[name], kernel), method)
    lifter = _Lifter()
    lifter.add(module, name, source)
    kept = {_defined(member)[0] for member in _class(source).body if _defined(member)}
    fields = [x.name for x in dataclasses.fields(kernel) if x.name in kept]
    lifter.lifted.construction = f"{name}({', '.join(f'{x}={getattr(kernel, x)!r}' for x in fields)})"
    return lifter.lifted


def import_lines(imports: Iterable[Import]) -> list[str]:
    """One line for the plain imports, and one for each module that names are taken from."""
    names: dict[str, list[str]] = {}
    for one in sorted(set(imports)):
        names.setdefault(one.origin, []).append(one.name)
    return [
        f"{f'from {origin} ' if origin else ''}import {', '.join(taken)}" for origin, taken in names.items()
    ]


def without_docstring(source: str) -> str:
    node = ast.parse(source).body[0]
    if not isinstance(node, ast.FunctionDef) or not ast.get_docstring(node) or len(node.body) == 1:
        return source
    return _without(source, _span(node.body[0]))


@dataclass
class _Module:
    definitions: dict[str, str]
    imports: dict[str, list[Import]]  # by the name that they bind


class _Lifter:
    def __init__(self) -> None:
        self.lifted = Lifted()
        self.homes: dict[str, str] = {}

    def add(self, home: str, name: str, source: str = "") -> None:
        if not home.startswith(OURS):
            raise ValueError(f"{home}.{name} can't be lifted: it is in neither {' nor '.join(OURS)}")
        if name in self.homes:
            if self.homes[name] != home:
                raise ValueError(f"{home} and {self.homes[name]} both define {name}")
            return
        self.homes[name], module = home, _module(home)
        source = source or module.definitions[name]
        for used in _used_names(source):
            if used in module.definitions:
                self.add(home, used)
            for one in module.imports.get(used, []):
                if one.origin.startswith(("kernels", "cutecheck")):
                    self.add(one.origin, one.name)
                else:
                    self.lifted.imports.add(one)
        self.lifted.definitions[name] = self._with_imports_hoisted(source)

    def _with_imports_hoisted(self, source: str) -> str:
        """A function imports torch late to spare the suite's workers, and a script has no such need."""
        node = ast.parse(source).body[0]
        local = (
            [x for x in node.body if isinstance(x, ast.Import)] if isinstance(node, ast.FunctionDef) else []
        )
        self.lifted.imports.update(one for statement in local for _, one in _imports(statement))
        blank = [number for number, text in enumerate(source.splitlines()) if not text]
        lines = [line for statement in local for line in _span(statement)]
        return _without(source, [*lines, *(line + 1 for line in lines if line + 1 in blank)])


@cache
def _module(name: str) -> _Module:
    text = inspect.getsource(importlib.import_module(name))
    module, lines = _Module({}, {}), text.splitlines()
    for node in ast.parse(text).body:
        for bound, one in _imports(node):
            module.imports.setdefault(bound, []).append(one)
        for defined in _defined(node):
            module.definitions[defined] = "\n".join(lines[line] for line in _span(node))
    return module


def _imports(node: ast.stmt) -> Iterator[tuple[str, Import]]:
    if isinstance(node, ast.Import | ast.ImportFrom):
        for alias in node.names:
            yield (
                alias.asname or alias.name.partition(".")[0],
                Import(getattr(node, "module", ""), ast.unparse(alias)),
            )


def _defined(node: ast.stmt) -> list[str]:
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return [node.name]
    targets = [node.target] if isinstance(node, ast.AnnAssign) else getattr(node, "targets", [])
    return [x.id for target in targets for x in ast.walk(target) if isinstance(x, ast.Name)]


def _used_names(source: str) -> list[str]:
    """The globals alone: a local variable may have the name of something at the top level."""

    def globals_of(table: symtable.SymbolTable) -> Iterator[str]:
        yield from (x.get_name() for x in table.get_symbols() if x.is_referenced() and x.is_global())
        for child in table.get_children():
            yield from globals_of(child)

    return sorted(set(globals_of(symtable.symtable(source, "lifted", "exec"))))


def _folded(source: str, kernel: Any) -> str:
    """Settle each `if cutlass.const_expr(...)` of a method's own body that asks only about the fields."""
    lines, dropped = source.splitlines(), []
    for node in (x for method in _class(source).body for x in getattr(method, "body", [])[1:]):
        if not isinstance(node, ast.If) or not _is_settled(node):
            continue
        names = {"self": kernel, "cutlass": SimpleNamespace(const_expr=bool)}
        taken = node.body if eval(ast.unparse(node.test), names) else node.orelse
        kept = range(taken[0].lineno - 1, _span(taken[-1]).stop) if taken else range(0)
        while kept and lines[kept.start - 1].lstrip().startswith("#"):
            kept = range(kept.start - 1, kept.stop)
        dropped += [line for line in _span(node) if line not in kept]
        for line in kept:
            lines[line] = lines[line].removeprefix(" " * 4)
    return "\n".join(text for line, text in enumerate(lines) if line not in dropped)


def _is_settled(node: ast.If) -> bool:
    names = {x.id for x in ast.walk(node.test) if isinstance(x, ast.Name)}
    has_elif = any(other.col_offset == node.col_offset for other in node.orelse)
    return (
        ast.unparse(node.test).startswith("cutlass.const_expr(")
        and names == {"cutlass", "self"}
        and not has_elif
    )


def _reachable_members(source: str, method: str) -> str:
    members = {name: node for node in _class(source).body for name in _defined(node)}
    reached = [method]
    for name in reached:
        nodes = list(ast.walk(members[name]))
        owners = [x for x in nodes if isinstance(x, ast.Attribute) and ast.unparse(x.value) == "self"]
        if len(owners) < sum(isinstance(x, ast.Name) and x.id == "self" for x in nodes):
            return source  # it hands itself on, so any member may be used
        reached += [x for x in dict.fromkeys(x.attr for x in owners) if x in members and x not in reached]
    unused = [line for name, node in members.items() if name not in reached for line in _span(node)]
    return _without(source, unused)


def _class(source: str) -> ast.ClassDef:
    return next(node for node in ast.parse(source).body if isinstance(node, ast.ClassDef))


def _span(node: ast.stmt) -> range:
    """Its lines, from 0, with its decorators."""
    first = min(x.lineno for x in (node, *getattr(node, "decorator_list", [])))
    return range(first - 1, node.end_lineno or first)


def _without(source: str, lines: Iterable[int]) -> str:
    """Nor the blank lines that would be left over."""
    dropped = set(lines)
    text = "\n".join(text for line, text in enumerate(source.splitlines()) if line not in dropped)
    return re.sub(r"(?:(?<=:\n)|(?<=\n\n))\n+", "", text).rstrip()
