"""A program, and the pieces from which the tables write one."""

import re
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass

from cutecheck.check.claim import ExpectedBug
from cutecheck.check.presence import is_installed, is_present
from cutecheck.oracle.programs import Row

# How each kind of fault begins.
WRONG, REFUSED, INVALID, CRASH = "^wrong on", "^refused: ", "^does not compile: ", "^crashes: "
EVERY_RELEASE = ">0"


@dataclass(frozen=True)
class Program:
    name: str
    source: str  # it defines `program`, which takes scalars of annotated types and returns a tuple of them
    rows: tuple[Row, ...]
    refusable_on: str = ""  # the releases that may refuse it, such as "<4.6"; none may get it wrong
    bugs: tuple[ExpectedBug, ...] = ()

    @property
    def is_refusable(self) -> bool:
        return bool(self.refusable_on) and is_installed(self.refusable_on)

    @property
    def present_bugs(self) -> list[ExpectedBug]:
        return [bug for bug in self.bugs if is_present(bug.name)]


def jitted(parameters: str, *body: str) -> str:
    """
    >>> print(jitted("n: Int32", "n += 1", "return (n,)"))
    @cute.jit
    def program(n: Int32):
        n += 1
        return (n,)
    <BLANKLINE>
    """
    return f"@cute.jit\ndef program({parameters}):\n{indented(body)}\n"


def indented(lines: Iterable[str]) -> str:
    return textwrap.indent("\n".join(line for line in lines if line), "    ")


def filled(template: str, **blocks: str) -> str:
    """Put each block in place of the lines that hold only its name, and at their depth."""
    slot = re.compile(rf"^( *)({'|'.join(blocks)})$", re.MULTILINE)
    return slot.sub(lambda found: textwrap.indent(blocks[found[2]], found[1]), template)
