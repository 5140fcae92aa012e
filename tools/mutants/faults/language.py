"""Faults in how the DSL rewrites and traces control flow. Each touches one nesting, one type or one form."""

import ast
from collections.abc import Callable
from typing import Any

import cutlass

from tools.mutants.planting import Mutant, Plant, wrapped

REWRITER = "cutlass.base_dsl.ast_preprocessor.DSLPreprocessor"
EXECUTOR = "cutlass.base_dsl.ast_helpers.Executor"
WRONG = r"wrong on \d+ of \d+ rows: result \d+ of program\(.*\) is .*; right is "


def _not_carried(lost: Callable[[Any, list[str]], list[str]]) -> Plant:
    """A region forgets some of the names that it writes."""

    def fault(real: Any, rewriter: Any, node: Any, *scopes: Any) -> Any:
        names, written, *rest = real(rewriter, node, *scopes)
        gone = set(lost(node, names[:written])) & set(names[:written])
        return [name for name in names if name not in gone], written - len(gone), *rest

    return wrapped(f"{REWRITER}.analyze_region_variables", fault)


def _is_nest(node: Any, *kinds: type) -> bool:
    if not isinstance(node, kinds[0]):
        return False
    return len(kinds) == 1 or any(_is_nest(inner, *kinds[1:]) for inner in node.body)  # type: ignore[attr-defined]


def _stored(statements: list[ast.stmt]) -> set[str]:
    names = [node for each in statements for node in ast.walk(each) if isinstance(node, ast.Name)]
    return {name.id for name in names if isinstance(name.ctx, ast.Store)}


def _only_in_else(node: Any, names: list[str]) -> list[str]:
    is_chain = _is_nest(node, ast.If) and node.orelse and _is_nest(node.orelse[0], ast.If)
    return list(_stored(node.orelse[0].orelse) - _stored(node.body + node.orelse[0].body)) if is_chain else []


def _or_assigned(node: Any, names: list[str]) -> list[str]:
    updates = [each for each in ast.walk(node) if isinstance(each, ast.AugAssign)]
    return [ast.unparse(each.target) for each in updates if isinstance(each.op, ast.BitOr)]


def _uint16_comes_back_signed(real: Any, *arguments: Any) -> Any:
    values = real(*arguments)
    is_after_while = "while" in arguments[4:]
    return [cutlass.Int16(x) if is_after_while and type(x) is cutlass.Uint16 else x for x in values]


def _unroll_3_drops_a_trip(real: Any, executor: Any, body: Any, *bounds: Any, **named: Any) -> Any:
    start, stop, step = bounds
    return real(executor, body, start, stop - step if named["unroll"] == 3 else stop, step, **named)


def _int16_stop_taken_as_unsigned(real: Any, executor: Any, body: Any, *bounds: Any, **named: Any) -> Any:
    start, stop, step = bounds
    if str(getattr(stop, "type", "")) == "i16":
        stop = cutlass.Int32(cutlass.Int16(stop)) & 0xFFFF
    return real(executor, body, start, stop, step, **named)


def _third_comparison_dropped(real: Any, left: Any, comparators: Any, ops: Any, **named: Any) -> Any:
    return real(left, comparators[:2], ops[:2], **named)


def _float64_arms_swapped(real: Any, executor: Any, test: Any, *blocks: Any, **named: Any) -> Any:
    arguments, then, otherwise = blocks
    chosen = real(executor, test, *blocks, **named)
    return real(executor, test, arguments, otherwise, then) if type(chosen) is cutlass.Float64 else chosen


def _dict_keys_sorted(real: Any, values: Any, *arguments: Any) -> Any:
    packed = real(values, *arguments)
    for each in packed:
        if isinstance(each, dict):
            each.update(zip(sorted(each, key=str), list(each.values()), strict=True))
    return packed


def _loop_else_dropped(real: Any, rewriter: Any, node: Any, *scopes: Any) -> Any:
    node.orelse = []
    return real(rewriter, node, *scopes)


def _mutant(name: str, plant: Plant, tables: str, symptom: str = WRONG) -> Mutant:
    return Mutant(name, plant, f"language on_host and {tables}", symptom)


LANGUAGE_MUTANTS = [
    _mutant(
        "an if around a while around a for loses a variable",
        _not_carried(lambda node, names: names[-1:] if _is_nest(node, ast.If, ast.While, ast.For) else []),
        "three_deep.if",
        rf"if\.while\.for: ({WRONG}|refused: UnboundLocalError)",
    ),
    _mutant(
        "a while carries no more than 16 variables",
        _not_carried(lambda node, names: names[16:] if isinstance(node, ast.While) else []),
        "counts.while",
        rf"17_variables: ({WRONG}|refused: UnboundLocalError)",
    ),
    _mutant(
        "what only the else after an elif writes is lost",
        _not_carried(_only_in_else),
        "forms.statements",
        "each_arm_its_own_variable: ",
    ),
    _mutant(
        "|= does not count as a write", _not_carried(_or_assigned), "forms.assignments", r"augmented\.if: "
    ),
    _mutant(
        "a name that is not ASCII is not carried",
        _not_carried(lambda node, names: [name for name in names if not name.isascii()]),
        "identifiers.plain",
        r"non_ascii\.variables: ",
    ),
    _mutant(
        "a Uint16 leaves a while as an Int16",
        wrapped("cutlass.cutlass_dsl.cutlass.pack_from_irvalue", _uint16_comes_back_signed),
        "types.while",
        r"Uint16: .* is Int16\(-1\); right is Uint16\(65535\)",
    ),
    _mutant(
        "a carried dict's values are put back in its keys' sorted order",
        wrapped("cutlass.cutlass_dsl.cutlass.pack_from_irvalue", _dict_keys_sorted),
        "forms.containers",
        r"dict_item\.if: ",
    ),
    _mutant(
        "unroll=3 drops the last trip",
        wrapped(f"{EXECUTOR}.for_execute", _unroll_3_drops_a_trip),
        "bounds.unrolled",
    ),
    _mutant(
        "an Int16 stop is taken as unsigned",
        wrapped(f"{EXECUTOR}.for_execute", _int16_stop_taken_as_unsigned),
        "bounds.Int16",
    ),
    _mutant(
        "a chain's third comparison is dropped",
        wrapped("cutlass.base_dsl.ast_helpers.compare_executor", _third_comparison_dropped),
        "forms.expressions",
    ),
    _mutant(
        "a conditional expression of Float64 takes the other arm",
        wrapped(f"{EXECUTOR}.ifexp_execute", _float64_arms_swapped),
        "carried.chosen",
    ),
    _mutant(
        "a for loop's else is dropped, not refused",
        wrapped(f"{REWRITER}.transform_for_loop", _loop_else_dropped),
        "forms.refusals",
    ),
]
KINDS = {"language": LANGUAGE_MUTANTS}
