"""How a kernel's PTX differs between two releases, in a form short enough to read."""

import difflib
import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from cutecheck.results import ptx

MOST_OPCODES, MOST_SHOWN = 20, 300
MOST_COMPARED = 3000  # lines, from the first that differs. The cost is their square.
# One more register renumbers all that follow.
NUMBERED = re.compile(r"(%(?:r|rd|rs|f|fd|p)|\$L__\w*?|__local_depot)\d+(?:_\d+)?\b")


def difference(old: str, new: str, folders: Sequence[Path]) -> str:
    """Of the kernels with these digests."""
    before, after = ptx.read(old, folders), ptx.read(new, folders)
    if before is None or after is None:
        return "The PTX was not kept."
    return _difference(before, after)


@lru_cache(maxsize=128)  # a matrix writes its page after each release
def _difference(before: str, after: str) -> str:
    old, new = ptx.opcodes(before), ptx.opcodes(after)
    changed = sorted(
        (name for name in old | new if old[name] != new[name]), key=lambda x: -abs(new[x] - old[x])
    )
    counts = [f"{old[name]:>6} -> {new[name]:<6} {name}" for name in changed[:MOST_OPCODES]]
    counts += [f"and {len(changed) - MOST_OPCODES} more opcodes"] if changed[MOST_OPCODES:] else []
    return "\n\n".join(filter(None, ("\n".join(counts), _changed_lines(before, after))))


def _changed_lines(before: str, after: str) -> str:
    old, new = (
        [" ".join(line.split()) for line in NUMBERED.sub(r"\1", x).splitlines()] for x in (before, after)
    )
    if old == new:
        return "Only the numbers of registers and labels differ."
    first = next((index for index, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), 0)
    window = slice(max(first - 2, 0), first + MOST_COMPARED)
    lines = list(difflib.unified_diff(old[window], new[window], n=2, lineterm=""))[2:]
    is_cut = len(lines) > MOST_SHOWN or max(len(old), len(new)) > window.stop
    shown = ["..." if line.startswith("@@") else line for line in lines[:MOST_SHOWN]]
    return "\n".join([*shown, *["[cut short: both are whole in the files above]"] * is_cut])
