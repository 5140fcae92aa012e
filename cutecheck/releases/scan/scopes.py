"""Which imported name an expression means, by Python's rules of scope."""

import ast
import builtins
from dataclasses import dataclass, field

from cutecheck.releases.scan.name import Name

Binding = Name | tuple[ast.expr, "Scope"] | None  # an import, an assignment, or anything else
Meaning = tuple[Name, int]  # and how many of its parts are written elsewhere, as in the import


@dataclass(eq=False)
class Scope:
    parent: "Scope | None" = None
    is_class: bool = False
    bindings: dict[str, list[Binding]] = field(default_factory=dict)
    lent: dict[str, "Scope"] = field(default_factory=dict)  # by `global` and `nonlocal`
    stars: list[Name] = field(default_factory=list)
    _meant: dict[str, list[Meaning]] = field(default_factory=dict)

    @property
    def module(self) -> "Scope":
        return self.parent.module if self.parent else self

    def inner(self, is_class: bool = False) -> "Scope":
        return Scope(self.parent if self.is_class else self, is_class)

    def bind(self, variable: str, binding: Binding) -> None:
        self.lent.get(variable, self).bindings.setdefault(variable, []).append(binding)

    def meanings(self, node: ast.expr) -> list[Meaning]:
        """Each name that it may be. None if it may be something that was not imported."""
        match node:
            case ast.Name(variable):
                return self.meanings_of_variable(variable)
            case ast.Attribute(owner, attribute) | ast.Call(
                ast.Name("getattr"), [owner, ast.Constant(str(attribute))]
            ):
                return [(name.then(attribute), elsewhere) for name, elsewhere in self.meanings(owner)]
            case ast.Call(
                ast.Name("import_module") | ast.Attribute(attr="import_module"), [ast.Constant(str(module))]
            ):
                return [(Name.of_module(module), 0)]
            case ast.IfExp(_, one, other):
                both = self.meanings(one), self.meanings(other)
                return both[0] + both[1] if all(both) else []
        return []

    def meanings_of_variable(self, variable: str) -> list[Meaning]:
        if variable in self.lent:
            return self.lent[variable].meanings_of_variable(variable)
        if variable not in self.bindings:
            return self.parent.meanings_of_variable(variable) if self.parent else self._starred(variable)
        if variable not in self._meant:
            self._meant[variable] = []  # it may be assigned from itself
            each = [_names(binding) for binding in self.bindings[variable]]
            names = {name for some in each for name in some} if all(each) else set()
            self._meant[variable] = [(name, len(name.parts)) for name in sorted(names)]
        return self._meant[variable]

    def _starred(self, variable: str) -> list[Meaning]:
        if hasattr(builtins, variable) or variable.startswith("_"):
            return []
        return [(star.then(variable), len(star.parts)) for star in self.stars]


def _names(binding: Binding) -> list[Name]:
    if isinstance(binding, Name):
        return [binding]
    return [name for name, _ in binding[1].meanings(binding[0])] if binding else []
