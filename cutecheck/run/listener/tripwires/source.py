"""Read the function that is being traced, as its author wrote it."""

import ast
import contextlib
import itertools
import linecache
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from cutecheck.run.listener import notebook
from cutecheck.run.listener.notebook import Place

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
SCOPES = (*FUNCTIONS, ast.Lambda, ast.ClassDef, *COMPREHENSIONS)
ASSIGNMENTS = (ast.Assign, ast.AnnAssign, ast.NamedExpr)
# How a line begins, unless it is blank, a comment, or the end of a bracket.
OPENING = re.compile(r"([ \t]*)(?=[^\s#)\]}])((?:async )?def |@)?")
_parents: dict[ast.AST, ast.AST] = {}
_functions: dict[str, list[Any]] = {}  # by file


def nodes_at(place: Place, kinds: Any) -> list[Any]:
    """Those that start on the line, the outermost first."""
    function = function_at(place)
    nodes = _by_line(function).get(place.line, []) if function else []
    return [node for node in nodes if isinstance(node, kinds)]


@cache
def nodes_in(function: ast.AST, kinds: Any) -> list[Any]:
    return [node for nodes in _by_line(function).values() for node in nodes if isinstance(node, kinds)]


@cache
def function_at(place: Place) -> Any:
    """The outermost, if any. A function begins at its first decorator."""
    known = _functions.setdefault(place.file, [])
    function = next((one for one in known if _spans(one, place.line)), None)
    if not function and (function := _read_function(place)):
        known.append(function)
    return function


def _read_function(place: Place) -> Any:
    with contextlib.suppress(SyntaxError):  # a string or a bracket has hidden where the function ends
        if (lines := _lines_of_function(place)) and (function := _outermost(place, lines)):
            return function
    return _outermost(place, range(len(linecache.getlines(place.file))))


def _lines_of_function(place: Place) -> range:
    """By their indentation. The tree of a whole file is slow to make, and slows their garbage collector."""
    lines = linecache.getlines(place.file)

    def openings(indices: range) -> Iterator[tuple[int, int, str]]:
        return ((i, len(x[1]), x[2] or "") for i in indices if (x := OPENING.match(lines[i])))

    start, margin, least = None, 0, sys.maxsize
    for index, indent, word in openings(range(min(place.line, len(lines)))[::-1]):
        if indent < least and word:
            start, margin = index, indent
        if not (least := min(least, indent)):
            break
    if start is None:
        return range(0)
    outer = (one for one in openings(range(start, len(lines))) if one[1] <= margin)
    after_def = itertools.dropwhile(lambda one: "def" not in one[2], outer)
    return range(start, next((index for index, _, _ in itertools.islice(after_def, 1, None)), len(lines)))


def _outermost(place: Place, lines: range) -> Any:
    node = _parsed(place.file, lines)
    while node and not isinstance(node, FUNCTIONS):
        node = next((child for child in ast.iter_child_nodes(node) if _spans(child, place.line)), None)
    return node


@cache
def _parsed(file: str, lines: range) -> Any:
    """Each node has the line and the column that it has in the file."""
    text = "".join(linecache.getlines(file)[lines.start : lines.stop])
    holder = "if True:" if lines.start and text.startswith((" ", "\t")) else ""
    return ast.parse(holder + "\n" * lines.start + text)


def _spans(node: Any, line: int) -> bool:
    first = [*getattr(node, "decorator_list", ()), node][0]
    return getattr(first, "lineno", 1) <= line <= getattr(node, "end_lineno", 0)


@cache
def _by_line(function: ast.AST) -> dict[int, list[ast.AST]]:
    lines: dict[int, list[ast.AST]] = {}
    for node in (nodes := [function]):
        lines.setdefault(getattr(node, "lineno", 0), []).append(node)
        for child in ast.iter_child_nodes(node):
            if child._fields:  # the others, such as `Load`, are shared by all trees
                _parents[child] = node
                nodes.append(child)
    return lines


def parent(node: ast.AST) -> Any:
    return _parents.get(node)


def ancestors(node: Any) -> Iterator[Any]:
    """Up to its function, which is the last."""
    while node := parent(node):
        yield node
        if isinstance(node, FUNCTIONS):
            return


def function_of(node: ast.AST) -> Any:
    return [node, *ancestors(node)][-1]


@cache
def names_in(node: ast.AST) -> list[ast.Name]:
    """In the order of their evaluation, and without those of an inner scope."""
    if isinstance(node, ast.Name):
        return [node]
    children = [] if isinstance(node, SCOPES) else list(ast.iter_child_nodes(node))
    ordered = reversed(children) if isinstance(node, ASSIGNMENTS) else children
    return [name for child in ordered for name in names_in(child)]


def bound_in(nodes: Iterable[ast.AST]) -> list[ast.Name]:
    return [name for node in nodes for name in names_in(node) if isinstance(name.ctx, ast.Store)]


def read_in(node: ast.AST) -> set[str]:
    return {name.id for name in names_in(node) if isinstance(name.ctx, ast.Load)}


def _neighbours(node: ast.AST) -> Iterator[tuple[list[ast.stmt], list[ast.stmt]]]:
    """The statements before it and after it in each block around it, from the innermost outward."""
    for holder in ancestors(node):
        for block in (getattr(holder, "body", None), getattr(holder, "orelse", None)):
            if isinstance(block, list) and node in block:
                yield block[: block.index(node)], block[block.index(node) + 1 :]
        node = holder


@cache
def bound_before(node: ast.AST) -> dict[str, ast.Name]:
    """The last binding of each name."""
    blocks = [before for before, _ in _neighbours(node)]
    return {name.id: name for block in reversed(blocks) for name in bound_in(block)}


@cache
def read_after(node: ast.AST) -> set[str]:
    """The names that are read before anything may have bound them again."""
    uses = [name for _, after in _neighbours(node) for statement in after for name in names_in(statement)]
    first_uses = {name.id: name for name in reversed(uses)}.values()
    return {x.id for x in first_uses if isinstance(x.ctx, ast.Load) or isinstance(parent(x), ast.AugAssign)}


@dataclass
class Statement:
    """The `if`, `for` or `while` that is being traced."""

    file: str
    node: Any

    @classmethod
    def running(cls) -> "Statement | None":
        place = notebook.their_place()
        nodes = nodes_at(place, (ast.If, ast.For, ast.While)) if place else []
        return cls(place.file, nodes[0]) if place and nodes else None

    @cached_property
    def variables(self) -> dict[str, Any]:
        """Those of its function. The DSL has made a function of each region around it."""
        name, found = function_of(self.node).name, dict[str, Any]()
        for frame in notebook.callers():
            if frame.f_code.co_filename == self.file:
                found = {**frame.f_locals, **found}
                if frame.f_code.co_name == name:
                    break
        return found

    @cached_property
    def assigned(self) -> list[ast.Name]:
        """In its body, other than as the index of a loop."""
        names = bound_in([*self.node.body, *self.node.orelse])
        return [name for name in names if not isinstance(parent(name), ast.For)]

    def nodes(self, kinds: Any) -> list[Any]:
        nodes = nodes_in(function_at(Place(self.file, self.node.lineno)), kinds)
        return [node for node in nodes if self.node.lineno <= node.lineno <= self.node.end_lineno]
