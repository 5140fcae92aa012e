"""The legal programs that are one step simpler than a given one."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from cutecheck.cases.language.generated.drafting import states_after
from cutecheck.cases.language.generated.tree import BLOCK, Draft, Node, block
from cutecheck.cases.language.generated.watching import has_known_form
from cutecheck.oracle.scalars import UndefinedError

LOCAL = re.compile(r"\b[itx]\d+\b")


def simpler_drafts(draft: Draft) -> Iterator[Draft]:
    """The boldest first."""
    return filter(_is_legal, _candidates(draft))


def _candidates(draft: Draft) -> Iterator[Draft]:
    """Rows and results go last: with all of them, a smaller body is likelier to fail still."""
    statements = [part for node in draft.body.walk() if node.kind == BLOCK for part in node.parts]
    alone = sorted(map(block, statements), key=lambda body: len(body.source()))
    parameters = [Node("name", name, dtype=dtype) for name, dtype in draft.parameters]
    bodies = chain(
        alone, _with_fewer_statements(draft.body), _with_simpler_expression(draft.body, parameters)
    )
    yield from (replace(draft, body=body) for body in bodies if body != draft.body)
    if len(draft.results) > 1:
        yield from (replace(draft, results=(result,)) for result in draft.results)
    if len(draft.rows) > 1:
        yield from (replace(draft, rows=(row,)) for row in draft.rows)


def _with_fewer_statements(node: Node) -> Iterator[Node]:
    """Each statement is dropped, or gives way to one of its own blocks."""
    if node.kind == BLOCK:
        yield from (node.with_part(place) for place in range(len(node.parts)))
        for place, statement in enumerate(node.parts):
            yield from (node.with_part(place, *x.parts) for x in statement.parts if x.kind == BLOCK)
    for place, part in enumerate(node.parts):
        yield from (node.with_part(place, simpler) for simpler in _with_fewer_statements(part))


def _with_simpler_expression(node: Node, parameters: list[Node]) -> Iterator[Node]:
    """Each expression gives way to one inside it, or to a parameter, of the same type."""
    if node.dtype and node.parts:
        inner = [*list(node.walk())[1:], *parameters]
        yield from (other for other in inner if other.dtype == node.dtype)
    for place, part in enumerate(node.parts):
        yield from (node.with_part(place, simpler) for simpler in _with_simpler_expression(part, parameters))


def _is_legal(draft: Draft) -> bool:
    source = draft.body.source()
    if not set(LOCAL.findall(source)) <= {node.binds for node in draft.body.walk()} or has_known_form(source):
        return False
    try:
        states_after(draft, draft.body.parts)
    except UndefinedError:
        return False
    return True
