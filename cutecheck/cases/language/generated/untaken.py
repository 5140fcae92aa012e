"""A kernel may run the loops of a branch that is not taken, so a generated program's must end soon too."""

import ast
import copy
from typing import Any

from cutecheck.cases.language.generated.tree import Node
from cutecheck.cases.language.generated.watching import bounds_and_triple
from cutecheck.cases.language.ranges import ends_soon
from cutecheck.check.presence import is_present
from cutecheck.oracle.programs import typed_range
from cutecheck.oracle.scalars import UndefinedError

BUG = "loop_in_untaken_branch_runs"


class LongLoopError(UndefinedError):
    pass


def with_arms_tried(statement: Node) -> str:
    """Its watched text, which before each `if` also calls `try_arm` for every arm that has a loop."""
    source = statement.source(watched=True)
    may_be_long = any(node.kind == "for_between" for node in statement.walk())
    if not (may_be_long and is_present(BUG)):
        return source
    return ast.unparse(_ArmTrier().visit(ast.parse(source)))


def try_arm(source: str, names: dict[str, Any]) -> None:
    """On a copy of the variables. Its results are dropped, so only the length of its loops counts."""
    code = compile(source, "an arm", "exec")
    own = names | copy.deepcopy({name: names[name] for name in code.co_names if name in names})
    own |= {"watched": lambda _, function, *operands: function(*operands), "watched_range": _short_range}
    try:
        exec(code, own)
    except UndefinedError as error:
        if isinstance(error, LongLoopError):
            raise


def _short_range(*arguments: Any) -> Any:
    bounds, triple = bounds_and_triple(arguments)
    if not ends_soon(bounds, triple):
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
