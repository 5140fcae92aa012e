"""The file that all the processes of a run append to: a line of JSON for each thing heard."""

import contextlib
import json
import linecache
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from types import FrameType
from typing import Any, NamedTuple

from cutecheck.run.listener import VARIABLE

FILE_NAME = "heard.jsonl"
FOLDER = os.environ.get(VARIABLE, "")  # a test may clear the environment later
NOT_THEIRS = {"cutlass", "cutecheck", "typing_extensions"}
STANDARD_LIBRARY = str(Path(contextlib.__file__).parent)
_warned: set[tuple[object, ...]] = set()


def write(topic: str, **facts: Any) -> None:
    """One write to a file opened for appending, so that the lines of two processes never mix."""
    if FOLDER:
        with contextlib.suppress(OSError), Path(FOLDER, FILE_NAME).open("ab", buffering=0) as file:
            file.write(f"\n{json.dumps([topic, facts])}".encode())


def read(folder: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    path = folder / FILE_NAME
    for line in path.read_bytes().splitlines() if path.exists() else []:
        with contextlib.suppress(ValueError):  # a process died in the middle of it
            topic, facts = json.loads(line)
            yield topic, facts


@contextlib.contextmanager
def harmless(what: str) -> Iterator[None]:
    """A fault of ours becomes a warning of the run, and never reaches their code."""
    try:
        yield
    except Exception as error:
        write("trouble", text=f"{what}: {type(error).__name__}: {error}")


class Place(NamedTuple):
    file: str
    line: int


def their_place() -> Place | None:
    """The line of the user's that is running now."""
    frame = next(filter(is_theirs, callers()), None)
    return Place(frame.f_code.co_filename, frame.f_lineno or 0) if frame else None


def warn(kind: str, message: str) -> None:
    if place := their_place():
        warn_at(*place, kind, message)


def warn_at(file: str, line: int, kind: str, message: str, entry: str = "", workaround: str = "") -> None:
    if (key := (kind, file, line, message)) not in _warned:
        _warned.add(key)
        place = {"file": str(Path(file).absolute()), "line": line}
        source = linecache.getline(file, line).strip()
        write(
            "warning", kind=kind, message=message, entry=entry, workaround=workaround, source=source, **place
        )


def callers() -> Iterator[FrameType]:
    """The innermost first."""
    frame: FrameType | None = sys._getframe(1)
    while frame:
        yield frame
        frame = frame.f_back


def package_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]


def is_theirs(frame: FrameType) -> bool:
    """By the file too, since the DSL runs its rewrite of a function with other globals than it had."""
    file = frame.f_code.co_filename
    is_pythons = package_of(frame) in sys.stdlib_module_names and file.startswith(STANDARD_LIBRARY)
    return not (is_pythons or is_the_dsls(file) or file.startswith("<") or package_of(frame) in NOT_THEIRS)


def is_the_dsls(file: str) -> bool:
    return file.startswith(tuple(f"{folder}/" for folder in sys.modules["cutlass"].__path__))
