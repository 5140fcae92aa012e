"""Whether the code around a use is ready for a release that lacks the name."""

import ast
import re
from dataclasses import dataclass, field
from functools import cached_property

from cutecheck.releases.scan.name import Name
from cutecheck.releases.scan.scopes import Scope

TRY, VERSION_TEST, ANNOTATION, PATCH = "try", "a version test", "use as a type", "your own assignment"
CATCH_ALL = {"Exception", "BaseException"}
CATCH_A_LACK = {"ImportError", "ModuleNotFoundError", "AttributeError", "TypeError", *CATCH_ALL}
DSL_VERSION = re.compile(
    r"(?=.*(cutlass|(?<!exe)cute|dsl)).*((?<!con)version|(\b|_)ver(\b|_))", re.IGNORECASE | re.DOTALL
)
Probe = tuple[Name, bool]  # the code runs only if the release has this name, or only if it lacks it


@dataclass(frozen=True)
class Caught:
    """In the body of a `try` that goes on after these errors."""

    errors: set[str]


@dataclass(frozen=True)
class Fallback:
    """In a handler, which runs only if these lines fail."""

    lines: range


@dataclass(frozen=True)
class Tested:
    """It runs or not by this condition."""

    test: ast.expr
    runs_if: bool
    scope: Scope
    guards: "Guards"

    @cached_property
    def probe(self) -> Probe | None:
        """A plain `hasattr`, which each release can answer."""
        test, runs_if = self.test, self.runs_if
        while isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
            test, runs_if = test.operand, not runs_if
        match test:
            case ast.Call(ast.Name("hasattr"), [owner, ast.Constant(str(attribute))]):
                names = [name for name, _ in self.scope.meanings(owner)]
                if len(names) == 1 and names[0].is_dsl and attribute.isidentifier():
                    return names[0].then(attribute), runs_if
        return None

    @cached_property
    def is_a_version_test(self) -> bool:
        return not self.probe and self.guards.asks_the_dsl(self.test, self.scope)


@dataclass(frozen=True)
class Unevaluated:
    """In an annotation that Python leaves as text."""


Surrounding = Caught | Fallback | Tested | Unevaluated


@dataclass
class Guards:
    """Of one file. A condition often names a flag or a function that holds the real test."""

    values: dict[str, list[tuple[ast.expr | None, Scope]]] = field(default_factory=dict)
    _is_flag: dict[str, bool] = field(default_factory=dict)

    def note(self, holder: str, value: ast.expr, scope: Scope, around: tuple[Surrounding, ...]) -> None:
        """An assignment, or a function's `return`. None stands for a constant that says how a `try` went."""
        if not isinstance(value, ast.Constant):
            self.values.setdefault(holder, []).append((value, scope))
        elif around and isinstance(around[-1], Fallback):
            self.values.setdefault(holder, []).append((None, scope))

    def guard(self, around: tuple[Surrounding, ...], errors: set[str]) -> str:
        """`errors` are the names under which the use's failure can be caught."""
        for outer in reversed(around):
            match outer:
                case Caught() if outer.errors & (errors | CATCH_ALL):
                    return TRY
                case Unevaluated() | Tested(ast.Name("TYPE_CHECKING") | ast.Attribute(attr="TYPE_CHECKING")):
                    return ANNOTATION
                case Tested(is_a_version_test=True):
                    return VERSION_TEST
        return ""

    def asks_the_dsl(self, test: ast.expr, scope: Scope) -> bool:
        for node in ast.walk(test):
            match node:
                case (
                    ast.Call(ast.Name("hasattr" | "dir"), [asked, *_])
                    | ast.Call(ast.Name("getattr"), [asked, _, _])
                    | ast.Call(ast.Name("signature") | ast.Attribute(attr="signature"), [asked])
                ) if any(name.is_dsl for name, _ in scope.meanings(asked)):
                    return True
                case ast.Call(
                    ast.Name("version" | "find_spec") | ast.Attribute(attr="version" | "find_spec"),
                    [ast.Constant(str(package))],
                ) if "cutlass" in package:
                    return True
                case ast.Name(word) | ast.Attribute(attr=word):
                    spellings = [word, *(str(name) for name, _ in scope.meanings(node) if name.is_dsl)]
                    if any(map(DSL_VERSION.match, spellings)) or self._holds_a_test(word):
                        return True
        return False

    def _holds_a_test(self, holder: str) -> bool:
        """All of its values must, since holders are told apart by their names alone."""
        if holder not in self._is_flag:
            self._is_flag[holder] = False  # it may be assigned from itself
            values = self.values.get(holder, [])
            self._is_flag[holder] = bool(values) and all(
                value is None or self.asks_the_dsl(value, scope) for value, scope in values
            )
        return self._is_flag[holder]


def fallen_back_from(around: tuple[Surrounding, ...]) -> list[range]:
    return [outer.lines for outer in around if isinstance(outer, Fallback)]


def probes(around: tuple[Surrounding, ...]) -> list[Probe]:
    return [outer.probe for outer in around if isinstance(outer, Tested) and outer.probe]


def gives_up(handler: ast.ExceptHandler) -> bool:
    match handler.body[-1]:
        case ast.Raise() | ast.Expr(ast.Call(ast.Name("exit") | ast.Attribute(attr="exit"))):
            return True
    return False


def errors_named(nodes: list[ast.expr | None]) -> set[str]:
    """By an `except` or a `suppress`. A bare `except` has None."""
    words = (
        word for node in nodes for word in re.findall(r"\w+", ast.unparse(node) if node else "Exception")
    )
    return CATCH_A_LACK.intersection(words)
