"""Tripwires on what a run-time `if`, `for` or `while` carries out of its region."""

import ast
import dataclasses
import itertools
import re
from typing import Any

from cutecheck.run.listener.notebook import Place
from cutecheck.run.listener.tripwires.reading import is_unsigned, may_have_top_bit
from cutecheck.run.listener.tripwires.source import (
    Statement,
    ancestors,
    bound_before,
    parent,
    read_after,
    read_in,
)
from cutecheck.run.listener.tripwires.watching import Call, Wires

WIRES = Wires()
GENERATOR = "cutlass.cutlass_dsl.cutlass_ast_decorators:ScfGenerator"
REGION, JOIN = f"{GENERATOR}.scf_execute_dynamic", f"{GENERATOR}._check_region_result"
LOOP = "cutlass.base_dsl.ast_helpers:loop_selector"
LINE_RUNS = "that line runs"  # it is found in the source, where a `const_expr` may switch it off
GENERATED = re.compile(r"(?:offset|start|stop|step)_(\d+)")


def _statement(call: Call) -> Statement | None:
    """A conditional expression is a region too, and may share its line with a statement."""
    if "statement" not in call.notes:
        call.notes["statement"] = Statement.running()
    statement: Statement | None = call.notes["statement"]
    kind = type(statement.node).__name__.lower() if statement else ""
    return statement if kind == call.named["op_type_name"] else None


def _carried(call: Call) -> dict[str, tuple[Any, Any]]:
    """Each variable's value before the region, and after it."""
    names, values = call.named["mix_iter_arg_names"], call.named["mix_iter_args"]
    results = [call.result] if len(values) == 1 else call.result or []
    return dict(zip(names, zip(values, results, strict=False), strict=False))


def _lost_change(call: Call, cause: str) -> Place | None:
    if not (statement := _statement(call)):
        return None
    dropped = bound_before(statement.node).keys() - call.named["mix_iter_arg_names"]
    for name in statement.assigned:
        is_lost = name.id in dropped and name.id in read_after(statement.node)
        if is_lost and statement.variables.get(name.id) is not None and _cause(statement, name.id) == cause:
            return Place(statement.file, name.lineno)
    return None


def _cause(statement: Statement, name: str) -> str:
    """Why the rewriter does not know a name that has a value."""
    bindings = bound_before(statement.node)
    holders = list(ancestors(bindings[name]))
    kinds = [type(node) for node in holders]
    if kinds[0] not in (ast.Assign, ast.AnnAssign, ast.AugAssign) and kinds[:2] != [ast.Tuple, ast.Assign]:
        return "unpacked"
    if any(isinstance(node, ast.For) for node in set(holders) - set(ancestors(statement.node))):
        return "loop"
    return "index" if getattr(getattr(statement.node, "target", None), "id", "") in bindings else ""


for _entry, _why in {
    "unpacked_name_not_carried": "unpacked",
    "python_loop_name_not_carried": "loop",
    "index_bound_before_hides_variables": "index",
}.items():
    WIRES.on(_entry, REGION, harm=LINE_RUNS)(lambda call, cause=_why: _lost_change(call, cause))


@WIRES.on("field_after_item_not_carried", REGION, harm=LINE_RUNS)
def _field_after_an_item(call: Call) -> Place | None:
    if not (statement := _statement(call)):
        return None
    for node in statement.nodes(ast.Assign):
        targets = [one for target in node.targets for one in getattr(target, "elts", [target])]
        later = itertools.dropwhile(lambda target: not isinstance(target, ast.Subscript), targets)
        owners = {getattr(target.value, "id", "") for target in later if isinstance(target, ast.Attribute)}
        dropped = (owners & read_after(statement.node)) - set(call.named["mix_iter_arg_names"])
        if any(statement.variables.get(name) is not None for name in dropped):
            return Place(statement.file, node.lineno)
    return None


def _has_live_alias(statement: Statement, call: Call, value: Any) -> bool:
    others = [name for name, held in statement.variables.items() if held is value]
    return any(
        name not in call.named["mix_iter_arg_names"] and name in read_after(statement.node) for name in others
    )


def _changed_in_place(statement: Statement) -> set[str]:
    targets = statement.nodes((ast.Subscript, ast.Attribute))
    return {getattr(node.value, "id", "") for node in targets if isinstance(node.ctx, ast.Store)}


@WIRES.on("alias_splits_in_region", REGION)
def _alias_keeps_old_items(call: Call) -> bool:
    """A tensor is rebuilt too, but its elements are in memory."""
    rebuilt = {
        name: old
        for name, (old, new) in _carried(call).items()
        if new is not old and (isinstance(old, list) or dataclasses.is_dataclass(old))
    }
    if not rebuilt or not (statement := _statement(call)):
        return False
    changed = _changed_in_place(statement) - {name.id for name in statement.assigned}
    return any(name in changed and _has_live_alias(statement, call, old) for name, old in rebuilt.items())


@WIRES.on("rebinding_overwrites_old_object", REGION)
def _old_object_gets_new_items(call: Call) -> bool:
    reused = {
        name: old
        for name, (old, new) in _carried(call).items()
        if new is old and (isinstance(old, dict) or dataclasses.is_dataclass(old))
    }
    if not reused or not (statement := _statement(call)):
        return False
    rebound = {name.id for name in statement.assigned} - _changed_in_place(statement)
    return any(name in rebound and _has_live_alias(statement, call, old) for name, old in reused.items())


def _lengths_of_lists(call: Call) -> None:
    statement = _statement(call) if call.named["op_type_name"] == "if" else None
    variables = dataclasses.replace(statement).variables.items() if statement else ()  # read anew after it
    call.notes["lists"] = [(name, held, len(held)) for name, held in variables if type(held) is list]


@WIRES.on(
    "helper_appends_in_untaken_branch", REGION, before=_lengths_of_lists, harm="the branch is not taken"
)
def _list_has_grown(call: Call) -> bool:
    grown = {name for name, held, length in call.notes["lists"] if len(held) != length}
    return bool(grown and grown & read_after(call.notes["statement"].node))


@WIRES.on("lambda_reads_stale_variable", REGION)
def _lambda_reads_carried_name(call: Call) -> Place | None:
    if not call.named["mix_iter_arg_names"] or not (statement := _statement(call)):
        return None
    values = {name: getattr(parent(one), "value", None) for name, one in bound_before(statement.node).items()}
    lambdas = {name: value for name, value in values.items() if isinstance(value, ast.Lambda)}
    assigned = statement.assigned if lambdas else []
    for node in ast.walk(statement.node) if assigned else ():
        if isinstance(node, ast.Call) and (made := lambdas.get(getattr(node.func, "id", ""))):
            free = read_in(made.body) - {one.arg for one in ast.walk(made.args) if isinstance(one, ast.arg)}
            is_loop = not isinstance(statement.node, ast.If)
            changed = {name.id for name in assigned if is_loop or name.lineno < node.lineno}
            if free & changed & set(call.named["mix_iter_arg_names"]):
                return Place(statement.file, node.lineno)
    return None


@WIRES.on("generated_names_clash", REGION)
def _name_of_the_rewriters(call: Call) -> bool:
    if call.named["op_type_name"] != "for" or not (statement := _statement(call)):
        return False
    names = (GENERATED.fullmatch(name) for name in bound_before(statement.node))
    return any(
        x and f"step_ori_{x[1]}" in statement.variables and x[0] in read_after(statement.node) for x in names
    )


@WIRES.on("while_else_ignored", REGION)
def _while_with_else(call: Call) -> bool:
    statement = _statement(call) if call.named["op_type_name"] == "while" else None
    return bool(statement and statement.node.orelse)


@WIRES.on("constexpr_field_change_lost", JOIN)
def _constant_field_differs(call: Call) -> bool:
    old, new = call.args[:2]
    if not dataclasses.is_dataclass(old) or type(old) is not type(new):
        return False
    names = [field.name for field in dataclasses.fields(old) if "Constexpr" in str(field.type)]
    pairs = [(getattr(old, name), getattr(new, name)) for name in names]
    return any(
        type(a) is type(b) and isinstance(a, int | float | str) and repr(a) != repr(b) for a, b in pairs
    )


@WIRES.on("item_changes_signedness_unnoticed", JOIN, harm="the item has its top bit set")
def _item_has_other_sign(call: Call) -> bool:
    old, new = call.args[:2]
    if not isinstance(old, list | tuple) or not isinstance(new, list | tuple):
        return False
    names = [{type(a).__name__, type(b).__name__} for a, b in zip(old, new, strict=False)]
    return any({f"Int{width}", f"Uint{width}"} in names for width in (8, 16, 32, 64))


@WIRES.on("range_unsigned_bound_taken_as_signed", LOOP, harm="a bound has its top bit set")
def _unsigned_bound(call: Call) -> bool:
    unsigned = [bound for bound in call.args[:2] if is_unsigned(type(bound)) and bound.width < 64]
    return any(map(may_have_top_bit, unsigned))


@WIRES.on("range_down_narrow_bounds_wrap", LOOP, harm="the sum of the bounds does not fit their type")
def _down_between_narrow_bounds(call: Call) -> bool:
    if not all(type(bound).__name__ in ("Int8", "Int16") for bound in call.args[:2]):
        return False
    statement = Statement.running()
    steps = getattr(getattr(statement and statement.node, "iter", None), "args", [])[2:]
    return any(isinstance(step, ast.UnaryOp) and isinstance(step.op, ast.USub) for step in steps)


@WIRES.on("vectorized_loop_rounds_toward_zero", LOOP, harm="the loop does arithmetic in Float32")
def _vectorized(call: Call) -> bool:
    return bool(call.named["vectorize"])
