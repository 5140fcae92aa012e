"""Keep a generated program clear of what has no one right answer, and of each known bug's own trigger.

A trigger is avoided only on the releases that have its bug, and as narrowly as it can be told.
"""

import ast
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import reduce
from typing import Any

from cutecheck.cases.language import ranges
from cutecheck.check.presence import is_present
from cutecheck.oracle.programs import namespace, typed_range
from cutecheck.oracle.scalars import UndefinedError, as_numeric
from cutecheck.oracle.scalars.types import FLOAT32, TYPES, Number, Type, promoted

BFLOAT16, FLOAT64 = TYPES["BFloat16"], TYPES["Float64"]
MOST_TRIPS = 8


def watching_namespace() -> dict[str, Any]:
    """In it, the watched text of a program raises UndefinedError on values that must be avoided."""
    return namespace() | {"watched": _watched, "watched_range": _watched_range}


def watched_text(kind: str, text: str, operands: int) -> str:
    """Every operand is worked out, as the DSL may do even for `and` and `or`.

    >>> watched_text("+", "(<0> + <1>)", 2)
    "watched('+', lambda o0, o1: (o0 + o1), <0>, <1>)"
    """
    names, slots = [f"o{place}" for place in range(operands)], [f"<{place}>" for place in range(operands)]
    for name, slot in zip(names, slots, strict=True):
        text = text.replace(slot, name)
    return f"watched({kind!r}, lambda {', '.join(names)}: {text}, {', '.join(slots)})"


def can_convert(source: Type, target: Type) -> bool:
    """The host has no routine for Float64 to a 16-bit float."""
    return not (source is FLOAT64 and target.is_float and target.width == 16)


def can_mix(common: Type, other: Type) -> bool:
    is_mistyped = common is BFLOAT16 and other.width == 16 and not other.is_float
    return not (is_mistyped and is_present("bfloat16_with_int16_is_float16"))


def has_known_form(source: str) -> bool:
    """Those triggers that don't depend on values."""
    forms = [form for bug, form in KNOWN_FORMS.items() if is_present(bug)]
    return any(form(node) for node in ast.walk(ast.parse(source)) for form in forms)


def bounds_and_triple(arguments: Sequence[Any]) -> tuple[Any, ranges.Triple]:
    """Of a call of `range`."""
    start, stop, step = [*(0,) * (len(arguments) == 1), *arguments, 1][:3]
    bounds = tuple(getattr(bound, "scalar_type", bound) for bound in (start, stop, step))
    return bounds, (int(start), int(stop), int(step))


def _watched(kind: str, function: Callable[..., Any], *arguments: Any) -> Any:
    result, operands = function(*arguments), [as_numeric(argument) for argument in arguments]
    common = result.scalar_type if kind == "convert" else reduce(promoted, (x.scalar_type for x in operands))
    for each in operands:
        if any(map(is_present, _bugs_of_value(kind, each.scalar_type, each.value, common))):
            raise UndefinedError(f"{kind} of {each} meets a known bug")
    if _may_negate_lowest(kind, as_numeric(result)) and is_present("int16_negation_does_not_wrap"):
        raise UndefinedError(f"{kind} gives {result}, which meets a known bug")
    # A GPU fuses a product, or a division by a power of two, with a later sum. So they must be exact.
    if kind in ("*", "/") and common.is_float:
        x, y = (common.convert(each.value) for each in operands)
        if not _is_exact(kind, x, y, result.value):
            raise UndefinedError(f"{x} {kind} {y} is rounded")
    return result


def _bugs_of_value(kind: str, dtype: Type, value: Number, common: Type) -> Iterator[str]:
    if dtype.is_float:
        return
    if value < 0 and not common.signed and common.width > dtype.width:
        yield "signed_to_unsigned_zero_extends"
    if kind == "abs" and not dtype.signed and value > dtype.largest // 2:
        yield "abs_of_unsigned_negates"
    if kind == "abs" and dtype.name == "Int32" and value == dtype.lowest:
        yield "abs_of_lowest_int32_taken_as_positive"
    if common is BFLOAT16 and common.convert(FLOAT32.convert(value)) != common.convert(value):
        yield "integer_to_bfloat16_rounds_twice"


def _may_negate_lowest(kind: str, result: Any) -> bool:
    """The compiler makes a negation of `0 - x`, `x * -1` and `~x + 1` too, and moves it across a cast."""
    is_16_bits = result.scalar_type.name in ("Int16", "Uint16")
    return is_16_bits and abs(result.value) == 2**15 and kind in ("-", "abs", "*", "+", "~", "convert")


def _is_exact(kind: str, x: Number, y: Number, result: Number) -> bool:
    try:
        exact = Fraction(x) * Fraction(y) if kind == "*" else Fraction(x) / Fraction(y)
        return exact == Fraction(result) or (kind == "/" and abs(result) > 2.0**-100)
    except (ValueError, OverflowError, ZeroDivisionError):
        return False


def _watched_range(*arguments: Any) -> Any:
    bounds, triple = bounds_and_triple(arguments)
    if abs(triple[1] - triple[0]) > MOST_TRIPS or not ranges.is_fit(bounds, triple):
        raise UndefinedError(f"range{triple} is long, or its bounds wrapped")
    if (bug := ranges.bug_met(bounds, triple)) and is_present(bug.name):
        raise UndefinedError(f"range{triple} meets {bug.name}")
    return typed_range(*arguments)


def _has_skippable_effect(node: ast.AST) -> bool:
    skippable = node.values[1:] if isinstance(node, ast.BoolOp) else getattr(node, "comparators", [])[1:]
    return "noted" in _names(*skippable)


def _has_effect_on_the_left(node: ast.AST) -> bool:
    return isinstance(node, ast.BoolOp) and "noted" in _names(*node.values[:-1])


def _has_effect_in_while_test(node: ast.AST) -> bool:
    return isinstance(node, ast.While) and "noted" in _names(node.test)


def _has_elif_with_lone_list(node: ast.AST) -> bool:
    """A local of the statement itself, such as `t3`, is not carried. So none counts."""
    if not (isinstance(node, ast.If) and [type(each) for each in node.orelse] == [ast.If]):
        return False
    targets = [each for each in ast.walk(node) if isinstance(getattr(each, "ctx", None), ast.Store)]
    written = {ast.unparse(each).partition("[")[0].partition(".")[0] for each in targets}
    return {name for name in written if name.isidentifier() and not name[-1].isdigit()} - {"_"} == {"items"}


def _has_conditional_in_target(node: ast.AST) -> bool:
    return isinstance(node, ast.Assign) and any(_has(ast.IfExp, target) for target in node.targets)


def _has_field_after_item_in_region(node: ast.AST) -> bool:
    inside = ast.walk(node) if isinstance(node, ast.If | ast.For | ast.While) else ()
    targets = [x.elts for x in inside if isinstance(x, ast.Tuple) and isinstance(x.ctx, ast.Store)]
    return any(list(map(type, pair)) == [ast.Subscript, ast.Attribute] for pair in targets)


def _has_conditional_in_nested_scopes(node: ast.AST) -> bool:
    """The rewriter forgets a comprehension's variable once it has met another comprehension inside."""
    return isinstance(node, ast.ListComp) and _has(ast.ListComp, node.elt) and _has(ast.IfExp, node.elt)


def _has(kind: type, tree: ast.AST) -> bool:
    return any(isinstance(node, kind) for node in ast.walk(tree))


def _names(*trees: ast.AST) -> set[str]:
    return {node.id for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Name)}


KNOWN_FORMS: dict[str, Callable[[ast.AST], bool]] = {
    "and_or_never_short_circuit": _has_skippable_effect,
    "and_or_left_side_runs_twice": _has_effect_on_the_left,
    "while_test_runs_once_more": _has_effect_in_while_test,
    "lone_list_taken_for_results": _has_elif_with_lone_list,
    "conditional_expression_in_target_refused": _has_conditional_in_target,
    "field_after_item_not_carried": _has_field_after_item_in_region,
    "conditional_expression_reads_outer_name": _has_conditional_in_nested_scopes,
}
