"""What cuobjdump says of the kernels in a cubin."""

import re
import subprocess
from pathlib import Path
from typing import NamedTuple

from cutecheck.host.programs import find_program

SECONDS = 120
USAGE = re.compile(r"Function (\S+):\s+REG:(\d+) STACK:(\d+) SHARED:(\d+)")


class Usage(NamedTuple):
    registers: int
    stack_bytes: int
    shared_bytes: int  # static


def resource_usage(cubin: Path) -> dict[str, Usage]:
    """By symbol. Empty where cuobjdump can't tell."""
    return {symbol: Usage(*map(int, rest)) for symbol, *rest in USAGE.findall(_dump("-res-usage", cubin))}


def spill_instructions(cubin: Path) -> dict[str, int]:
    """By symbol: the stores and loads that ptxas marked. The stack also holds arrays, which are no spills."""
    _, *parts = re.split(r"^\.nv\.info\.(\S+)$", _dump("-elf", cubin), flags=re.MULTILINE)
    return {symbol: text.count("SpillRefill") for symbol, text in zip(parts[::2], parts[1::2], strict=True)}


def _dump(option: str, cubin: Path) -> str:
    if not (cuobjdump := find_program("cuobjdump")):
        return ""
    command = [cuobjdump, option, str(cubin)]
    return subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=SECONDS).stdout
