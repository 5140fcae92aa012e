"""What a script does before its real work: the variables that it sets, and the slow imports that follow.

The DSL reads its settings at the import. So it may be imported ahead of a script only if all that the script
does before that import is known without running it.
"""

import ast
import re
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

SLOW_PACKAGES = ("cutlass", "torch", "numpy")
DROPS_VARIABLES = re.compile(
    r"for (\w+) in \[(\w+) for \2 in os\.environ if \2\.startswith\('(\w+)'\)\]:\s+del os\.environ\[\1\]"
)
HARMLESS_CALLS = ("re.compile",)
READ_AT_START = ("PYTHON", "LD_")  # a script sets these too late for itself, but not for a warm process


@dataclass(frozen=True)
class Opening:
    variables: tuple[tuple[str, str], ...]  # the whole environment at the first slow import
    packages: tuple[str, ...]  # in the order of their imports


def opening_of(source: bytes, environment: Mapping[str, str]) -> Opening:
    variables, packages = dict(environment), list[str]()
    try:
        statements = ast.parse(source).body
    except (SyntaxError, ValueError):
        statements = []
    for statement in _flattened(statements):
        if isinstance(statement, ast.Import | ast.ImportFrom):
            for package in _imported(statement):
                if package in SLOW_PACKAGES:
                    packages += [package] * (package not in packages)
                elif package not in sys.stdlib_module_names:
                    return Opening(tuple(sorted(variables.items())), tuple(packages))
        elif not _only_defines(statement) and (packages or not _set_variables(statement, variables)):
            break
        if _read_at_start(variables) != _read_at_start(environment):
            break
    return Opening(tuple(sorted(variables.items())), tuple(packages))


def _read_at_start(variables: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in variables.items() if name.startswith(READ_AT_START)}


def _flattened(statements: list[ast.stmt]) -> Iterator[ast.stmt]:
    """A `try` ends the opening, but only after its body: what its handlers do is not known."""
    for statement in statements:
        if isinstance(statement, ast.Try):
            yield from _flattened(statement.body)
        yield statement


def _imported(statement: ast.Import | ast.ImportFrom) -> list[str]:
    if isinstance(statement, ast.Import):
        return [alias.name.partition(".")[0] for alias in statement.names]
    return ["" if statement.level else (statement.module or "").partition(".")[0]]


def _only_defines(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Constant()):
            return True
        case ast.FunctionDef(decorator_list=[]):
            return _is_harmless(statement.args) and _is_harmless(statement.returns or ast.Constant(None))
        case ast.Assign() | ast.AnnAssign():
            return _is_harmless(statement)
    return False


def _is_harmless(tree: ast.AST) -> bool:
    """It calls nothing, and binds only plain names."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and ast.unparse(node.func) not in HARMLESS_CALLS:
            return False
        if isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.ctx, ast.Store):
            return False
    return True


def _set_variables(statement: ast.stmt, variables: dict[str, str]) -> bool:
    """Do to `variables` what the statement does to the environment, if it is of a form that is known."""
    if dropping := DROPS_VARIABLES.fullmatch(ast.unparse(statement)):
        for name in [name for name in variables if name.startswith(dropping[3])]:
            del variables[name]
        return True
    match statement:
        case ast.Assign([ast.Subscript(owner, ast.Constant(str(name)))], ast.Constant(str(value))):
            variables |= {name: value} if _is_environment(owner) else {}
        case ast.Expr(
            ast.Call(ast.Attribute(owner, "setdefault"), [ast.Constant(str(name)), ast.Constant(str(value))])
        ):
            variables |= {name: value} if _is_environment(owner) and name not in variables else {}
        case ast.Expr(ast.Call(ast.Attribute(owner, "update"), [], keywords)):
            texts = {x.arg: x.value.value for x in keywords if x.arg and isinstance(x.value, ast.Constant)}
            settings = {name: value for name, value in texts.items() if isinstance(value, str)}
            if len(settings) < len(keywords):
                return False
            variables |= settings if _is_environment(owner) else {}
        case _:
            return False
    return _is_environment(owner)


def _is_environment(expression: ast.expr) -> bool:
    return ast.unparse(expression) == "os.environ"
