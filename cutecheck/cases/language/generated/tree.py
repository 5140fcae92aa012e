"""A generated program as a tree, which keeps its types when a part is cut out."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, replace

from cutecheck.cases.language.program import Program, jitted
from cutecheck.oracle.programs import Row

BLOCK = "block"
SLOT = re.compile(r"(^ *)?<(\d+)>", re.MULTILINE)
WORD = re.compile(r"\w+")


@dataclass(frozen=True)
class Node:
    kind: str  # such as "+" or "while"
    text: str  # with <0>, <1> and so on for its parts
    parts: tuple["Node", ...] = ()
    dtype: str = ""  # of an expression
    watched: str = ""  # the text that `watching` runs, if that differs
    binds: str = ""  # a name that only its parts may use

    def source(self, watched: bool = False) -> str:
        parts = [part.source(watched) for part in self.parts]
        if self.kind == BLOCK:
            return "\n".join(parts) or "pass"
        text = self.watched if watched and self.watched else self.text
        return SLOT.sub(lambda slot: textwrap.indent(parts[int(slot[2])], slot[1] or ""), text)

    def walk(self) -> Iterator["Node"]:
        yield self
        for part in self.parts:
            yield from part.walk()

    def with_part(self, place: int, *others: "Node") -> "Node":
        return replace(self, parts=(*self.parts[:place], *others, *self.parts[place + 1 :]))


def block(*statements: Node) -> Node:
    return Node(BLOCK, "", statements)


@dataclass(frozen=True)
class Draft:
    """Whatever the body and the results don't mention is left out of the program."""

    definitions: tuple[tuple[str, str], ...]  # each name, and its source at the top level
    parameters: tuple[tuple[str, str], ...]  # each name, and its type
    declarations: tuple[tuple[str, str], ...]  # each name, and the statements that make it of parameters
    body: Node
    results: tuple[Node, ...]
    rows: tuple[Row, ...]

    def program(self, name: str, watched: bool = False) -> Program:
        statements = [self.body.source(watched), f"return ({', '.join(x.source() for x in self.results)},)"]
        statements[:0] = _mentioned(self.declarations, statements)
        used = set(WORD.findall("\n".join(statements)))
        places = [place for place, (parameter, _) in enumerate(self.parameters) if parameter in used]
        signature = ", ".join(": ".join(self.parameters[place]) for place in places)
        source = "\n".join([*_mentioned(self.definitions, statements), jitted(signature, *statements)])
        rows = dict.fromkeys(tuple(row[place] for place in places) for row in self.rows)
        return Program(name, source, tuple(rows))


def _mentioned(named: tuple[tuple[str, str], ...], lines: list[str]) -> list[str]:
    words = set(WORD.findall("\n".join(lines)))
    return [source for name, source in named if name in words]
