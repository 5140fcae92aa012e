"""Lay a script out to be read on one screen."""

import ast
import re
import subprocess
import sys

from cutecheck.reduce.syntax import WIDTH

ITEM = re.compile(r"( +)[^\s)\]}].*,")


def formatted(source: str) -> str:
    """As ruff does it, but with the items of a long call side by side."""
    command = [sys.executable, "-P", "-m", "ruff", "format", "--isolated", f"--line-length={WIDTH}", "-"]
    done = subprocess.run(command, input=source, capture_output=True, encoding="utf-8", check=False)
    if done.returncode:
        return source
    packed = _packed(done.stdout)
    return packed if ast.dump(ast.parse(packed)) == ast.dump(ast.parse(done.stdout)) else done.stdout


def _packed(source: str) -> str:
    lines = [""]
    for line in source.split("\n"):
        before, item, joined = ITEM.fullmatch(lines[-1]), ITEM.fullmatch(line), f"{lines[-1]} {line.strip()}"
        if before and item and before[1] == item[1] and "#" not in lines[-1] and len(joined) <= WIDTH:
            lines[-1] = joined
        else:
            lines.append(line)
    return "\n".join(lines[1:])
