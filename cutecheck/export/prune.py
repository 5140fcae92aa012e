"""A kernel's class, without the branches, methods and fields that one instance never reaches."""

import ast
import dataclasses
from types import SimpleNamespace
from typing import Any

from cutecheck.export.lift import source_of
from cutecheck.export.syntax import defined_names, line_span, without_lines


def pruned_kernel(kernel: Any, method: str) -> tuple[str, str]:
    """The source of the class as `method` needs it, and source that builds this instance."""
    source = _reachable_members(_folded(source_of(type(kernel)), kernel), method)
    kept = {name for member in _class(source).body for name in defined_names(member)}
    fields = [
        f"{x.name}={getattr(kernel, x.name)!r}"
        for x in dataclasses.fields(kernel)
        if x.name in kept or _class(source).bases
    ]
    return source, f"{type(kernel).__name__}({', '.join(fields)})"


def _folded(source: str, kernel: Any) -> str:
    """Settle each `if cutlass.const_expr(...)` of a method's own body that asks only about the fields."""
    lines, dropped = source.splitlines(), []
    for node in (x for method in _class(source).body for x in getattr(method, "body", [])[1:]):
        if not isinstance(node, ast.If) or not _is_settled(node):
            continue
        names = {"self": kernel, "cutlass": SimpleNamespace(const_expr=bool)}
        taken = node.body if eval(ast.unparse(node.test), names) else node.orelse
        kept = range(taken[0].lineno - 1, line_span(taken[-1]).stop) if taken else range(0)
        while kept and lines[kept.start - 1].lstrip().startswith("#"):
            kept = range(kept.start - 1, kept.stop)
        dropped += [line for line in line_span(node) if line not in kept]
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
    members = {name: node for node in _class(source).body for name in defined_names(node)}
    if _class(source).bases or "__post_init__" in members:
        return source  # code that is not in sight may use any member
    reached = [method]
    for name in reached:
        nodes = list(ast.walk(members[name]))
        owners = [x for x in nodes if isinstance(x, ast.Attribute) and ast.unparse(x.value) == "self"]
        if len(owners) < sum(isinstance(x, ast.Name) and x.id == "self" for x in nodes):
            return source  # it hands itself on, so any member may be used
        reached += [x for x in dict.fromkeys(x.attr for x in owners) if x in members and x not in reached]
    unused = [line for name, node in members.items() if name not in reached for line in line_span(node)]
    return without_lines(source, unused)


def _class(source: str) -> ast.ClassDef:
    return next(node for node in ast.parse(source).body if isinstance(node, ast.ClassDef))
