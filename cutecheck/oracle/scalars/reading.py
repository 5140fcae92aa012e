"""What the text of an expression means, so that one text drives both the DSL and the reference."""

import ast
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, partial, reduce
from typing import Any

import numpy as np

from cutecheck.oracle.scalars.columns import Column, Language
from cutecheck.oracle.scalars.types import TYPES, literal_type

SYMBOLS: dict[type[ast.AST], str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%", ast.Pow: "**",
    ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^", ast.LShift: "<<", ast.RShift: ">>",
    ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=",
    ast.USub: "-", ast.Invert: "~", ast.And: "and", ast.Or: "or",
}  # fmt: skip
MODULES = ("cute", "cutlass")

parse = cache(ast.parse)


def meaning(source: str, operands: Mapping[str, Column], language: Language) -> Column:
    """An in-place statement means its target's new value."""
    return language.emitted(_Reader(operands, language).column(parse(source).body[0]))


@dataclass
class _Reader:
    operands: Mapping[str, Column]
    language: Language

    def column(self, node: ast.AST) -> Column:
        return self.as_column(self.value(node))

    def as_column(self, value: Any) -> Column:
        if isinstance(value, Column):
            return value
        rows = len(self.operands["a"].values)
        return Column(literal_type(value), np.full((rows, 1), value, object), is_constant=True)

    def value(self, node: ast.AST | None) -> Any:
        language = self.language
        match node:
            case None:
                return None
            case ast.Expr(inner):
                return self.value(inner)
            case ast.Constant(constant):
                return constant
            case ast.Name(name):
                return TYPES.get(name) or self.operands[name]
            case ast.Attribute(_, name):
                return name
            case ast.Tuple(items) | ast.List(items):
                return tuple(map(self.value, items))
            case ast.Slice(start, stop, step):
                return slice(*map(self.value, (start, stop, step)))
            case ast.Subscript(container, coordinate):
                whole, at = self.value(container), self.value(coordinate)
                return whole[at] if isinstance(whole, tuple) else language.index(whole, at)
            case ast.BinOp(left, operator, right) | ast.AugAssign(left, operator, right):
                return language.binary(SYMBOLS[type(operator)], self.column(left), self.column(right))
            case ast.UnaryOp(ast.Not(), operand):
                return self.call("not_", self.column(operand))
            case ast.UnaryOp(ast.UAdd(), operand):
                return self.column(operand)
            case ast.UnaryOp(sign, operand):
                return language.unary(SYMBOLS[type(sign)], self.column(operand))
            case ast.BoolOp(word, operands):
                return self.call(f"{SYMBOLS[type(word)]}_", *map(self.column, operands))
            case ast.IfExp(condition, yes, no):
                return self.call("select_", *map(self.column, (condition, yes, no)))
            case ast.Compare(left, comparisons, others):
                terms = list(map(self.value, [left, *others]))
                return self.call("and_", *map(self.compare, comparisons, terms, terms[1:]))
            case ast.Call(ast.Name(name), arguments):
                return self.call(name, *map(self.value, arguments))
            case ast.Call(ast.Attribute(owner, name), arguments):
                receiver = [] if ast.unparse(owner) in MODULES else [self.value(owner)]
                return self.call(name, *receiver, *map(self.value, arguments))
        raise ValueError(f"the reference can't read {ast.unparse(node)}")

    def compare(self, comparison: ast.cmpop, a: Any, b: Any) -> Column:
        if isinstance(comparison, ast.In | ast.NotIn):
            found = self.call("any", [self.compare(ast.Eq(), a, member) for member in b])
            return found if isinstance(comparison, ast.In) else self.call("not_", found)
        return self.language.binary(SYMBOLS[type(comparison)], self.as_column(a), self.as_column(b))

    def call(self, name: str, *arguments: Any) -> Any:
        language, column = self.language, self.as_column
        call: list[Any] = [name, *arguments]
        match call:
            case _, a if name in TYPES:
                return language.to(column(a), TYPES[name])
            case "to" | "bitcast" | "broadcast_to", a, target:
                return getattr(language, name)(a, target)
            case "abs", a:
                return language.unary("abs", a)
            case "pow", a, b:
                return language.binary("**", a, b)
            case "divmod", a, b:
                return language.binary("//", a, b), language.binary("%", a, b)
            case "min" | "max", *operands:
                return language.extreme(name, list(map(column, _flat(operands))))
            case "not_", a:
                return language.unary("~", language.truth(a))
            case "and_" | "or_", *operands:
                return reduce(partial(language.logical, name[:-1]), map(column, operands))
            case "all" | "any" | "all_" | "any_", operands:
                word = "and_" if name.startswith("all") else "or_"
                if isinstance(operands, Column):
                    operands = [language.index(operands, at) for at in range(operands.values.shape[1])]
                return self.call(word, *map(language.truth, operands))
            case "select_" | "where", condition, a, b:
                return language.select(condition, column(a), column(b))
            case "reshape", a, shape:
                return replace(a, shape=shape)
            case "reduce", a, kind, start, profile:
                return language.reduce(a, kind, column(start), profile)
            case "full_like", a, fill:
                filling = language.emitted(language.to(column(fill), a.type))
                return replace(a, values=np.broadcast_to(filling.values, a.values.shape))
            case "zeros_like" | "ones_like", a:
                return self.call("full_like", a, int(name == "ones_like"))
        raise ValueError(f"the reference knows no {name} of {len(arguments)} arguments")


def _flat(operands: Any) -> list[Any]:
    return [leaf for item in operands for leaf in (_flat(item) if isinstance(item, tuple) else [item])]
