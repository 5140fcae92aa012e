"""Whether the installed release has all that a row's call uses."""

import ast
import functools
import inspect
import pkgutil

from cutecheck.cases.intrinsics.row import Row, is_before
from cutecheck.host.dsl import has_api

HOMES = {
    "cutlass": "cutlass",
    "cute": "cutlass.cute",
    "arch": "cutlass.cute.arch",
    "math": "cutlass.cute.math",
    "prims": "cutlass.experimental.primitives",
}


def full_name(name: str) -> str:
    """
    >>> full_name("arch.popc")
    'cutlass.cute.arch.popc'
    """
    home, dot, rest = name.partition(".")
    return HOMES[home] + dot + rest


def names_used(row: Row) -> list[str]:
    nodes = [node for node in ast.walk(ast.parse(row.source)) if isinstance(node, ast.Attribute)]
    return sorted({full_name(name) for name in map(ast.unparse, nodes) if _is_of_the_dsl(name)})


@functools.cache
def lack(row: Row) -> str:
    """What this release lacks, or nothing."""
    if missing := [name for name in names_used(row) if not has_api(name)]:
        return missing[0]
    for node in ast.walk(ast.parse(row.source)):
        if isinstance(node, ast.Call) and node.keywords and _is_of_the_dsl(name := ast.unparse(node.func)):
            taken = _keywords_of(full_name(name))
            if unknown := [x.arg for x in node.keywords if taken is not None and x.arg not in taken]:
                return f"{full_name(name)}({unknown[0]}=)"
    return f"working {row.function} in this form, which came in {row.since}" if is_before(row.since) else ""


def _is_of_the_dsl(name: str) -> bool:
    return name.partition(".")[0] in HOMES and name.replace(".", "_").isidentifier()


@functools.cache
def _keywords_of(name: str) -> set[str] | None:
    """None where it takes any."""
    parameters = inspect.signature(pkgutil.resolve_name(name)).parameters.values()
    return None if any(x.kind is x.VAR_KEYWORD for x in parameters) else {x.name for x in parameters}
