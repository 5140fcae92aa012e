"""Try edits until none is left that keeps the symptom."""

import ast
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from cutecheck.reduce import calls, constants, drops
from cutecheck.reduce.syntax import Edit, Outline, Variable, edited

Pass = Callable[[Outline], Iterator[Edit]]

# A later pass is tried only when the earlier ones have nothing new. The first two seldom fail.
PASSES: Sequence[Pass] = (
    drops.dead_code,
    constants.folded,
    drops.statements,
    drops.wrappers,
    calls.parameters,
    constants.options,
    constants.attributes,
    calls.methods,
    drops.variables,
    calls.functions,
    constants.assigned,
    drops.operands,
    drops.items,
    drops.variables_by_any_number,
    drops.repeated_imports,
)


def smaller_scripts(source: str, shows: Callable[[str], bool], keeps_loops: bool = False) -> Iterator[str]:
    """Each shows the symptom, and is smaller than the one before.

    An edit that has failed is left until all others have been tried, since it mostly fails again.
    """
    script, tried = Outline(source), {source}
    failed: set[tuple[str, int]] = set()
    has_shrunk = False

    def step() -> str | None:
        fixed = _fixed_nodes(script, keeps_loops)
        for name, edit in _edits(script):
            if name not in failed and fixed.isdisjoint(edit):
                text = _applied(edit, script)
                if text is not None and text not in tried:
                    tried.add(text)
                    if shows(text):
                        return text
                    failed.add(name)
        return None

    while (smaller := step()) is not None or has_shrunk:
        has_shrunk = smaller is not None
        if smaller is None:
            failed.clear()
        else:
            script = Outline(smaller)
            yield smaller


def _edits(script: Outline) -> Iterator[tuple[tuple[str, int], Edit]]:
    """Each with a name that lasts while other parts of the script change."""
    for each in PASSES:
        seen = Counter[str]()
        for edit in each(script):
            words = " ".join([each.__name__, *(ast.unparse(node).partition("\n")[0] for node in edit)])
            seen[words] += 1
            yield (words, seen[words]), edit


def _applied(edit: Edit, script: Outline) -> str | None:
    """None for a script that is no smaller, or that needs no run to be found broken."""
    if _drops_a_needed_name(edit, script):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            text = edited(script.tree, edit)
            compile(text, "", "exec", dont_inherit=True)
            outline = Outline(text)
    except (SyntaxError, ValueError, RecursionError):
        return None
    return text if outline.size < script.size and outline.undefined <= script.undefined else None


def _drops_a_needed_name(edit: Edit, script: Outline) -> bool:
    """Most broken edits do, and this is far quicker than making them."""
    if any(edit.values()):
        return False
    gone = {node for whole in edit for node in ast.walk(whole)}
    bound = filter(None, map(script.variable, gone))

    def readers(variable: Variable) -> list[ast.expr]:
        """The DSL may refuse a function before it would miss a member that is read there."""
        is_member = isinstance(variable.scope, ast.ClassDef) and variable.scope not in gone
        return [*variable.uses, *(script.attributes[variable.name] if is_member else [])]

    return any(gone.issuperset(x.binders) and not gone.issuperset(readers(x)) for x in bound)


def _fixed_nodes(script: Outline, keeps_loops: bool) -> set[ast.AST]:
    """The DSL's settings stay, since another machine has other defaults. So may the inside of a `while`."""
    settings = [
        statement
        for statement in script.tree.body
        if isinstance(statement, ast.Assign | ast.Expr | ast.For)
        and all(word in ast.unparse(statement) for word in ("os.environ", "CUTE_DSL_"))
    ]
    loops = script.each(ast.While) if keeps_loops else []
    insides = [part for loop in loops for part in ast.iter_child_nodes(loop)]
    return {node for whole in (*settings, *insides) for node in ast.walk(whole)}
