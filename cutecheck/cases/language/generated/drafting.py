"""Write a program a statement at a time, running each on every row, so that none is ever undefined."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from random import Random
from typing import Any

from cutecheck.cases.language.generated.scope import DEFINITIONS, POLICIES, ROWS, new_scope, some_number
from cutecheck.cases.language.generated.statements import statement
from cutecheck.cases.language.generated.tree import WORD, Draft, Node, block
from cutecheck.cases.language.generated.untaken import try_arm, with_arms_tried
from cutecheck.cases.language.generated.watching import has_known_form, watching_namespace
from cutecheck.cases.language.program import Program
from cutecheck.oracle.scalars import CLASSES, UndefinedError
from cutecheck.oracle.scalars.types import TYPES

NODES = 70  # a program grows until it has this many
MOST_DRAWS = 40


def draft(policy: str, seed: int) -> Draft:
    scope = new_scope(POLICIES[policy], random := Random(f"{policy} {seed}"))
    dtypes = [TYPES[name] for name in scope.parameters.values()]
    rows = tuple(tuple(some_number(dtype, random) for dtype in dtypes) for _ in range(ROWS))
    parameters, declarations = tuple(scope.parameters.items()), tuple(scope.declarations.items())
    empty = Draft(tuple(DEFINITIONS.items()), parameters, declarations, block(), (), rows)
    kept: list[Node] = []
    states, size = states_after(empty, kept), 0
    for _ in range(MOST_DRAWS):
        drawn = statement(scope, scope.policy.nesting)
        if (own := len(list(drawn.walk()))) > NODES or has_known_form(drawn.source()):
            continue
        try:
            _run(with_arms_tried(drawn), states)
        except UndefinedError:
            states = states_after(empty, kept)
            continue
        kept.append(drawn)
        if (size := size + own) >= NODES:
            break
    memory = [Node("name", text, dtype="Int32") for text in ("log[0]", *(f"cells[{i}]" for i in range(4)))]
    body = block(*kept)
    words = set(WORD.findall(body.source()))
    results = [node for node in [*scope.readable, *memory] if WORD.findall(node.text)[0] in words]
    return replace(empty, body=body, results=tuple(results or scope.readable[:1]))


def states_after(start: Draft, statements: Sequence[Node]) -> list[dict[str, Any]]:
    """Every variable, for each row. It raises UndefinedError if a statement must be avoided on one."""
    shared = _definitions(start.definitions)
    states = [
        shared | {name: CLASSES[dtype](x) for (name, dtype), x in zip(start.parameters, row, strict=True)}
        for row in start.rows
    ]
    declarations = [source for _, source in start.declarations]
    _run("\n".join([*declarations, *map(with_arms_tried, statements)]), states)
    return states


def sample(policy: str, count: int) -> Iterator[Program]:
    return (draft(policy, seed).program(f"seed_{seed}") for seed in range(count))


@cache
def _definitions(definitions: tuple[tuple[str, str], ...]) -> dict[str, Any]:
    names = watching_namespace() | {"try_arm": try_arm}
    _run("\n".join(source for _, source in definitions), [names])
    return names


def _run(source: str, states: list[dict[str, Any]]) -> None:
    code = compile(source, "a generated program", "exec")
    for state in states:
        exec(code, state)
