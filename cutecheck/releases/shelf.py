"""The kept environments: which there are, who is using them, and removing the rest."""

import contextlib
import fcntl
import os
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import IO

from filelock import FileLock, Timeout

from cutecheck.base import paths

STAMP = "made-from"  # written last, so an environment that has it is whole
NAME = re.compile(r".+-[0-9a-f]{12}")
_held: dict[Path, IO[str]] = {}


@dataclass(frozen=True)
class Kept:
    root: Path
    build: str
    size: int  # in bytes
    last_use: datetime
    is_in_use: bool


def folder() -> Path:
    return paths.cache_home() / "environments"


def changing(root: Path, seconds: float) -> FileLock:
    """Taken to make an environment, to begin using it, and to remove it."""
    return FileLock(f"{root}.lock", timeout=seconds)


def hold(root: Path) -> None:
    """In use until this process ends, since a command comes back to an environment. Needs `changing`."""
    if root not in _held:
        _held[root] = _mark(root).open("a")
        fcntl.flock(_held[root], fcntl.LOCK_SH)
    _mark(root).touch()


def kept() -> list[Kept]:
    """The one that was used last comes first."""
    found = []
    for root in filter(_is_ours, folder().glob("*")):
        size = _size(root)
        with _if_idle(root) as is_idle, contextlib.suppress(FileNotFoundError):  # another prune was first
            used = datetime.fromtimestamp((_mark(root) if _mark(root).exists() else root).stat().st_mtime)
            found.append(Kept(root, root.name.rpartition("-")[0], size, used, not is_idle))
    return sorted(found, key=lambda one: one.last_use, reverse=True)


def remove(root: Path) -> bool:
    """False if it is in use. One that is left half removed is still known as ours, and is never used."""
    with _if_idle(root) as is_idle:
        if is_idle and _is_ours(root):
            _mark(root).touch()
            (root / STAMP).unlink(missing_ok=True)
            shutil.rmtree(root)
            _mark(root).unlink()
        return is_idle


@contextlib.contextmanager
def _if_idle(root: Path) -> Iterator[bool]:
    """While it gives True, no command can begin to use the environment."""
    with contextlib.ExitStack() as locks:
        is_idle = True
        try:
            locks.enter_context(changing(root, 0.2))
            if _mark(root).exists():
                fcntl.flock(locks.enter_context(_mark(root).open("a")), fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (Timeout, BlockingIOError):
            is_idle = False
        yield is_idle


def _mark(root: Path) -> Path:
    """Its users share a lock on it, and its date is the last use."""
    return Path(f"{root}.use")


def _is_ours(root: Path) -> bool:
    is_folder = bool(NAME.fullmatch(root.name)) and root.is_dir() and not root.is_symlink()
    return is_folder and (_mark(root).is_file() or all((root / x).is_file() for x in (STAMP, "pyvenv.cfg")))


def _size(root: Path) -> int:
    total = 0
    for parent, _, names in os.walk(root):
        for name in names:
            with contextlib.suppress(FileNotFoundError):
                total += Path(parent, name).lstat().st_size
    return total
