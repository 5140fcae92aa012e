"""A kernel may run the loops of a branch that is not taken, so a generated program's must end soon too."""

import ast
import copy
from functools import lru_cache
from types import CodeType
from typing import Any

from cutecheck.cases.language.generated.tree import Node
from cutecheck.cases.language.generated.watching import bounds_and_triple
from cutecheck.cases.language.ranges import ends_soon
from cutecheck.check.presence import is_present
from cutecheck.oracle.programs import MOST_TRIPS, typed_range
from cutecheck.oracle.scalars import UndefinedError

BUG = "loop_in_untaken_branch_runs"


class LongLoopError(UndefinedError):
    pass


def with_arms_tried(statement: Node) -> str:
    """Its watched text, which before each `if` also calls `try_arm` for every arm that has a loop."""
    source = statement.source(watched=True)
    if "if " not in source or "watched_range" not in source or not is_present(BUG):
        return source
    return ast.unparse(_ArmTrier().visit(ast.parse(source)))


def try_arm(source: str, names: dict[str, Any]) -> None:
    """On a copy of the variables. Its results are dropped, so only the length of its loops counts.

    It stops at what is undefined, such as a division by 0, and so misses a loop after that.
    """
    code = _compiled(source)
    own = names | copy.deepcopy({name: names[name] for name in code.co_names if name in names})
    own |= {"watched": lambda _, function, *operands: function(*operands), "watched_range": _short_range}
    try:
        exec(code, own)
    except UndefinedError as error:
        if isinstance(error, LongLoopError):
            raise


@lru_cache
def _compiled(source: str) -> CodeType:
    return compile(source, "an arm", "exec")


def _short_range(*arguments: Any) -> Any:
    bounds, triple = bounds_and_triple(arguments)
    if range(*triple)[MOST_TRIPS:] or not ends_soon(bounds, triple):
        raise LongLoopError(f"range{triple} meets {BUG}")
    return typed_range(*arguments)


class _ArmTrier(ast.NodeTransformer):
    def visit_If(self, node: ast.If) -> list[ast.stmt]:
        self.generic_visit(node)
        if ast.unparse(node.test).startswith("cutlass.const_expr"):
            return [node]
        arms = ("\n".join(map(ast.unparse, arm)) for arm in (node.body, node.orelse))
        calls = "\n".join(f"try_arm({arm!r}, globals())" for arm in arms if "watched_range" in arm)
        return [*ast.parse(calls).body, node]
