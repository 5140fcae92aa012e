"""What a file imports, anywhere in it."""

import ast


def imported_modules(path):
    """`from a import b` counts as `a.b`."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            origin = f"{'.' * node.level}{node.module or ''}." if isinstance(node, ast.ImportFrom) else ""
            yield from (origin + alias.name for alias in node.names)


def imported_by(*paths):
    return {name.partition(".")[0] for path in paths for name in imported_modules(path)}
