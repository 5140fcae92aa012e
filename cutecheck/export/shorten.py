"""Give a script fewer lines and the same meaning."""

import ast
import re
from itertools import groupby

WIDTH = 120


def tightened(text: str) -> str:
    """With each run of imports, each class's fields, and each statement that fits, on one line.

    An indented comment that has a line to itself goes.
    """
    lines, tree = text.splitlines(), ast.parse(text)
    joined: dict[int, str | None] = {}

    def join(nodes: list[ast.stmt], line: str) -> None:
        joined.update(dict.fromkeys(range(nodes[0].lineno - 1, nodes[-1].end_lineno or 0)))
        joined[nodes[0].lineno - 1] = " " * nodes[0].col_offset + line

    for node in (x for x in ast.walk(tree) if isinstance(x, ast.stmt) and not hasattr(x, "body")):
        if node.end_lineno != node.lineno and node.col_offset + len(line := ast.unparse(node)) <= WIDTH:
            join([node], line)
    for body in (tree.body, *(node.body for node in tree.body if isinstance(node, ast.ClassDef))):
        for is_short, run in groupby(
            body, lambda x: isinstance(x, ast.Import | ast.ImportFrom | ast.AnnAssign)
        ):
            if is_short and len(nodes := list(run)) > 1 and nodes[0].lineno < nodes[-1].lineno:
                join(nodes, "; ".join(map(ast.unparse, nodes)))
    kept = (joined.get(number, line) for number, line in enumerate(lines) if not re.match(r" +#", line))
    return "".join(f"{line}\n" for line in kept if line is not None)
