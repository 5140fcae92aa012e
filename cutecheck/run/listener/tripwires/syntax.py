"""Tripwires on expressions that the DSL's rewriter gets wrong."""

import ast
import inspect
import linecache
from typing import Any

from cutecheck.run.listener import notebook
from cutecheck.run.listener.tripwires.reading import current_block, is_run_time, maker_of
from cutecheck.run.listener.tripwires.source import (
    COMPREHENSIONS,
    ancestors,
    bound_in,
    function_at,
    function_of,
    nodes_at,
    nodes_in,
    parent,
    read_after,
    read_in,
)
from cutecheck.run.listener.tripwires.watching import ANY_HELPER, Call, Wires

WIRES = Wires()
REWRITE = "cutlass.base_dsl.dsl:BaseDSL.run_preprocessor"
AND_OR = ("cutlass.cutlass_dsl:and_", "cutlass.cutlass_dsl:or_")
WRITES = ("cute.memref.store", "cute.copy", "llvm.store", "nvvm.atomicrmw", "llvm.atomicrmw")


def _rewritten(call: Call, kind: type) -> list[tuple[Any, notebook.Place]]:
    """The nodes of this kind in the function that the DSL has just rewritten, if that is the user's."""
    function = inspect.unwrap(call.args[1])
    start = notebook.Place(function.__code__.co_filename, function.__code__.co_firstlineno)
    outermost = None if str(function.__module__).partition(".")[0] == "cutlass" else function_at(start)
    nodes = nodes_in(outermost, kind) if outermost else []
    own = [node for node in nodes if function_of(node).name == function.__code__.co_name]
    return [(node, start._replace(line=node.lineno)) for node in own]


def _arms(node: ast.IfExp) -> list[ast.expr]:
    """Those that the rewriter moves into functions."""
    is_static = isinstance(node.test, ast.Call) and ast.unparse(node.test.func).endswith("const_expr")
    return [] if is_static else [node.body, node.orelse]


@WIRES.on("walrus_in_conditional_expression_lost", REWRITE, through=ANY_HELPER)
def _walrus_in_an_arm(call: Call) -> notebook.Place | None:
    for node, place in _rewritten(call, ast.IfExp):
        if any(name.id in read_after(node) for name in bound_in(_arms(node))):
            return place
    return None


@WIRES.on("conditional_expression_reads_outer_name", REWRITE, through=ANY_HELPER)
def _arm_reads_outer_loops_name(call: Call) -> notebook.Place | None:
    for node, place in _rewritten(call, ast.IfExp):
        nest = [one for one in ancestors(node) if isinstance(one, COMPREHENSIONS)]
        targets = [{name.id for name in bound_in(loop.target for loop in one.generators)} for one in nest]
        outer = {name for names in targets[1:] for name in names - targets[0]}
        if outer and any(outer & read_in(arm) for arm in _arms(node)):
            return place
    return None


@WIRES.on("string_in_method_dedented", REWRITE, through=ANY_HELPER, harm="the string's spaces matter")
def _indented_lines_in_a_string(call: Call) -> notebook.Place | None:
    """They don't in a docstring, a message or PTX."""
    for node, place in _rewritten(call, ast.Constant):
        if node.lineno == node.end_lineno or not isinstance(node.value, str) or ";" in node.value:
            continue
        margin, second_line = (
            " " * function_of(node).col_offset,
            linecache.getline(place.file, place.line + 1),
        )
        is_indented = (
            margin and second_line.startswith(margin) and f"\n{second_line[: len(margin) + 1]}" in node.value
        )
        is_joined = second_line.lstrip().startswith(("'", '"'))  # of several literals, each on its line
        is_prose = any(isinstance(one, ast.Assert | ast.Raise) for one in ancestors(node))
        if is_indented and not is_joined and not is_prose and not isinstance(parent(node), ast.Expr):
            return place
    return None


@WIRES.on("and_or_never_short_circuit", *AND_OR, harm="the left side is there to keep the right from running")
def _right_side_touches_memory(call: Call) -> bool:
    left = getattr(call.args[0], "value", call.args[0]) if len(call.args) == 2 else None
    place = notebook.their_place() if is_run_time(left) else None
    chains = nodes_at(place, ast.BoolOp) if place else []
    if len(chains) != 1 or not isinstance(chains[0].values[0], ast.Compare) or not maker_of(left):
        return False
    first, *rest = chains[0].values
    inner = [node for value in rest for node in ast.walk(value)]
    is_guard = any(isinstance(x, ast.Subscript) and read_in(x.slice) & _bounded(first) for x in inner)
    if not is_guard and not any(isinstance(node, ast.Call) for node in inner):
        return False
    traced = _operations_since(left)
    loads = [x.get_asm(use_local_scope=True) for x in traced if is_guard and x.name == "cute.memref.load"]
    return any(one.name in WRITES for one in traced) or any("rmem" not in load for load in loads)


def _bounded(comparison: Any) -> set[str]:
    is_bound = any(isinstance(op, ast.Lt | ast.LtE | ast.Gt | ast.GtE) for op in comparison.ops)
    sides = [side for side in (comparison.left, *comparison.comparators) if is_bound]
    return {name for side in sides if not isinstance(side, ast.Subscript) for name in read_in(side)}


def _operations_since(value: Any) -> list[Any]:
    operations = [one.operation for one in current_block().operations]
    maker = value.owner.operation
    return operations[operations.index(maker) + 1 :] if maker in operations else []
