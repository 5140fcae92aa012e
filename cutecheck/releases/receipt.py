"""The launcher of a user's script, and what it notes of the script's end."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

LAUNCHER = Path(__file__).with_name("launcher.py").read_text()
UNBUFFERED = {"PYTHONUNBUFFERED": "1"}  # both streams reach the log in their true order, and before any crash


class Frame(NamedTuple):
    file: str
    function: str
    line: str = ""


@dataclass(frozen=True)
class Receipt:
    """It is blank for a script that ran to its end or was ended, and for one that is not Python."""

    has_exited: bool = False  # by `sys.exit`
    exception: str = ""  # the class of one that nothing caught
    message: str = ""
    frames: tuple[Frame, ...] = ()  # the innermost last


def read_receipt(path: Path) -> Receipt:
    try:
        facts = json.loads(path.read_text())
    except (FileNotFoundError, ValueError):  # it may be killed as it writes
        return Receipt()
    return Receipt(**facts | {"frames": tuple(Frame(*frame) for frame in facts.get("frames", ()))})
