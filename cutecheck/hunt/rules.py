"""Which known bug explains a failure. The rule is the function `explains(finding)` in the bug's script."""

import __future__

import ast
import math
import platform
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cutecheck.base.errors import UnableError
from cutecheck.ledger.entries import Entry

RULE = "explains"


class NotShownError(Exception):
    """The rule is older than this finding's subject, so it can't be about it."""


@dataclass(frozen=True)
class Finding:
    """All that a rule may look at, as plain values. docs/hunt.md describes them."""

    subject: str
    operation: str  # as in "swizzled slice_"
    id: str
    kind: str
    symptom: str
    facts: dict[str, Any] = field(default_factory=dict)
    cpu: str = platform.machine()
    _inside: tuple[Any, Any] | None = None

    # Stored scripts may have rules from before `facts`, which read these two.
    case = property(lambda self: self._shown()[0])
    answer = property(lambda self: self._shown()[1])

    def _shown(self) -> tuple[Any, Any]:
        if self._inside is None:
            raise NotShownError
        return self._inside


def read_rule(path: Path) -> Callable[[Finding], Any] | None:
    """The rest of the script is not run, so a rule has the builtins, `math` and `re`, and its own imports."""
    try:
        tree = ast.parse(path.read_bytes(), path)
        tree.body = [node for node in tree.body if isinstance(node, ast.FunctionDef) and node.name == RULE]
        names: dict[str, Any] = {"math": math, "re": re}
        exec(compile(tree, path, "exec", __future__.annotations.compiler_flag), names)
    except Exception as error:
        raise UnableError(
            f"{path}: its rule `{RULE}` can't be read: {type(error).__name__}: {error}"
        ) from error
    return names.get(RULE)


class Rules:
    def __init__(self, entries: Sequence[Entry]) -> None:
        self.names = {entry.name for entry in entries}
        self.rules = [(entry, rule) for entry in entries if (rule := read_rule(entry.path))]

    def explaining(self, finding: Finding) -> str:
        """The name of the known bug, or nothing."""
        for entry, rule in self.rules:
            try:
                if rule(finding):
                    return entry.name
            except NotShownError:
                continue
            except Exception as error:
                why = f"{type(error).__name__}: {error}"
                raise UnableError(f"{entry.path}: its rule `{RULE}` fails on {finding.id}: {why}") from error
        return ""


def with_rule(script: str, case_id: str, kind: str) -> str:
    """Adds the narrowest rule, for whoever enters the script in a ledger to widen."""
    return f'''{script}

def {RULE}(finding):
    """Tells `cutecheck hunt` which of its findings are this bug."""
    return finding.kind == {kind!r} and finding.id == {case_id!r}
'''
