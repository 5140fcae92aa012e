"""Statements as the lines of source that they take."""

import ast
import re
from collections.abc import Iterable


def defined_names(node: ast.stmt) -> list[str]:
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return [node.name]
    targets = [node.target] if isinstance(node, ast.AnnAssign) else getattr(node, "targets", [])
    return [x.id for target in targets for x in ast.walk(target) if isinstance(x, ast.Name)]


def line_span(node: ast.stmt) -> range:
    """Its lines, from 0, with its decorators."""
    first = min(x.lineno for x in (node, *getattr(node, "decorator_list", [])))
    return range(first - 1, node.end_lineno or first)


def without_lines(source: str, lines: Iterable[int]) -> str:
    """Nor the blank lines that would be left over."""
    dropped = set(lines)
    text = "\n".join(text for line, text in enumerate(source.splitlines()) if line not in dropped)
    return re.sub(r"(?:(?<=:\n)|(?<=\n\n))\n+", "", text).rstrip()
