"""Copy top-level names, and only what they need, out of kernels/ and cutecheck/standalone/.

Nothing is renamed, so no two names that one script copies may be alike.
"""

import ast
import importlib
import inspect
import re
import symtable
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from cutecheck.export.syntax import defined_names, line_span, without_lines

OURS = ("kernels.", "cutecheck.standalone.")


@dataclass(frozen=True, order=True)
class Import:
    origin: str  # what follows `from`, if anything
    name: str  # with its `as`

    @property
    def bound(self) -> str:
        return self.name.split()[-1].partition(".")[0]

    @property
    def is_standard(self) -> bool:
        return re.split(r"[. ]", self.origin or self.name)[0] in sys.stdlib_module_names


@dataclass
class Lifted:
    """
    >>> from cutecheck.standalone.layouts import layout_table
    >>> lifted = Lifted()
    >>> lifted.add(layout_table)
    >>> list(lifted.definitions)
    ['LayoutTable', 'layout_offsets', 'layout_table']
    """

    imports: set[Import] = field(default_factory=set)
    definitions: dict[str, str] = field(default_factory=dict)  # by name, each after those that it uses
    homes: dict[str, str] = field(default_factory=dict)

    @property
    def source(self) -> str:
        """A module that defines them all."""
        return "\n\n\n".join(["\n".join(import_lines(self.imports)), *self.definitions.values()]) + "\n"

    def add(self, thing: Any, source: str = "") -> None:
        """A function, a class, or a name as `kernels.gemm.tuned_gemm:TUNED_THREADS`, perhaps as `source`."""
        home, name = thing.split(":") if isinstance(thing, str) else (thing.__module__, thing.__name__)
        if not home.startswith(OURS):
            raise ValueError(f"{home}.{name} can't be lifted: it is in neither {' nor '.join(OURS)}")
        if name in self.homes:
            if self.homes[name] != home:
                raise ValueError(f"{home} and {self.homes[name]} both define {name}")
            return
        self.homes[name], module = home, _module(home)
        source = source or module.definitions[name]
        for used in used_names(source):
            if used in module.definitions:
                self.add(f"{home}:{used}")
            for one in module.imports.get(used, []):
                if one.origin.startswith(("kernels", "cutecheck")):
                    self.add(f"{one.origin}:{one.name}")
                else:
                    self.imports.add(one)
        self.definitions[name] = self._with_imports_hoisted(source)

    def _with_imports_hoisted(self, source: str) -> str:
        """A function imports torch late to spare the suite's workers, and a script has no such need."""
        node = ast.parse(source).body[0]
        body = node.body if isinstance(node, ast.FunctionDef) else []
        local = [statement for statement in body if isinstance(statement, ast.Import)]
        self.imports.update(one for statement in local for one in _imports(statement))
        blank = [number for number, text in enumerate(source.splitlines()) if not text]
        lines = [line for statement in local for line in line_span(statement)]
        return without_lines(source, [*lines, *(line + 1 for line in lines if line + 1 in blank)])


def source_of(thing: Any) -> str:
    return _module(thing.__module__).definitions[thing.__name__]


def import_lines(imports: Iterable[Import]) -> list[str]:
    """A line for each plain import, and one for each module that names are taken from."""
    ordered = sorted(set(imports))
    taken: dict[str, list[str]] = {}
    for one in ordered:
        taken.setdefault(one.origin, []).append(one.name)
    plain = [f"import {name}" for name in taken.pop("", [])]
    return plain + [f"from {origin} import {', '.join(names)}" for origin, names in taken.items()]


def used_names(source: str, unbound_only: bool = False) -> list[str]:
    """The globals alone: a local variable may have the name of something at the top level."""

    def globals_of(table: symtable.SymbolTable) -> Iterator[str]:
        yield from (x.get_name() for x in table.get_symbols() if x.is_referenced() and x.is_global())
        for child in table.get_children():
            yield from globals_of(child)

    top = symtable.symtable(source, "lifted", "exec")
    bound = {x.get_name() for x in top.get_symbols() if x.is_assigned() or x.is_imported()}
    return sorted(set(globals_of(top)) - (bound if unbound_only else set()))


@dataclass
class _Module:
    definitions: dict[str, str]
    imports: dict[str, list[Import]]  # by the name that they bind


@cache
def _module(name: str) -> _Module:
    text = inspect.getsource(importlib.import_module(name))
    module, lines = _Module({}, {}), text.splitlines()
    for node in ast.parse(text).body:
        for one in _imports(node):
            module.imports.setdefault(one.bound, []).append(one)
        for defined in defined_names(node):
            module.definitions[defined] = "\n".join(lines[line] for line in line_span(node))
    return module


def _imports(node: ast.stmt) -> list[Import]:
    aliases = node.names if isinstance(node, ast.Import | ast.ImportFrom) else []
    return [Import(getattr(node, "module", ""), ast.unparse(alias)) for alias in aliases]
