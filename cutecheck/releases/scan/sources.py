"""A project's uses of the DSL, those through its own modules included."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from cutecheck.base.errors import UnableError
from cutecheck.releases.scan.name import Name
from cutecheck.releases.scan.reading import Reading, Use, read
from cutecheck.releases.scan.scopes import Meaning

NOT_SOURCE = ("__pycache__", "site-packages", "node_modules")
LONGEST_CHAIN = 8  # of modules that hand a name on; they may form a ring


@dataclass
class Sources:
    files: list[Path]
    uses: list[Use] = field(default_factory=list)
    assigned: set[str] = field(default_factory=set)  # DSL names that the project sets itself
    unread: dict[Path, str] = field(default_factory=dict)

    @property
    def names(self) -> set[Name]:
        """All that a release must be asked about."""
        return {name for use in self.uses for name, _ in (*use.meanings, *use.probes)}


def read_sources(paths: list[Path]) -> Sources:
    sources, readings = Sources([]), {}
    for path in paths:
        if not path.exists():
            raise UnableError(f"{path} does not exist")
        if not (found := list(_python_files(path, sources.unread))):
            raise UnableError(f"there is no Python source in {path}")
        sources.files += found
    sources.files = list({file.resolve(): file for file in sources.files}.values())
    for file in sources.files:
        try:
            readings[file] = read(file)
        except (OSError, SyntaxError, ValueError, RecursionError, MemoryError) as error:
            sources.unread[file] = _reason(error)
    modules = _Modules(readings)
    for file, reading in readings.items():
        for use in reading.uses:
            if meanings := modules.in_the_dsl(use.meanings, file):
                sources.uses.append(replace(use, meanings=meanings))
        for assigned in reading.assigned:
            sources.assigned |= {str(name) for name, _ in modules.in_the_dsl([(assigned, 0)], file)}
    return sources


def _python_files(path: Path, unread: dict[Path, str]) -> Iterator[Path]:
    def note(error: OSError) -> None:
        unread[Path(error.filename)] = _reason(error)

    if not path.is_dir():
        with path.open("rb") as file:
            first_line = file.readline(200)
        if path.suffix == ".py" or (first_line.startswith(b"#!") and b"python" in first_line):
            yield path
        return
    for parent, folders, names in os.walk(path, onerror=note):
        folders[:] = sorted(name for name in folders if _may_hold_source(Path(parent, name)))
        yield from (Path(parent, name) for name in sorted(names) if name.endswith(".py") and name[0] != ".")


def _may_hold_source(folder: Path) -> bool:
    is_environment = os.path.exists(folder / "pyvenv.cfg")  # noqa: PTH110  (Path's raises if it can't look)
    return not (folder.name.startswith(".") or folder.name in NOT_SOURCE or is_environment)


def _reason(error: BaseException) -> str:
    if isinstance(error, SyntaxError):
        return f"line {error.lineno}: {error.msg}" if error.lineno else error.msg
    return getattr(error, "strerror", None) or str(error) or type(error).__name__


class _Modules:
    """The project's own, by their paths without `.py` or `__init__.py`."""

    def __init__(self, readings: dict[Path, Reading]) -> None:
        self.folders = {file: file.resolve().parent.parts for file in readings}
        self.files = {(*self.folders[file], file.stem): file for file in readings}
        self.files |= {self.folders[file]: file for file in readings if file.stem == "__init__"}
        self.readings = readings

    def in_the_dsl(self, meanings: list[Meaning], file: Path, depth: int = 0) -> list[Meaning]:
        """None, unless all of them lead there."""
        each = [
            [meaning] if meaning[0].is_dsl else self._handed_on(*meaning, file, depth) for meaning in meanings
        ]
        return [meaning for some in each for meaning in some] if all(each) else []

    def _handed_on(self, name: Name, elsewhere: int, file: Path, depth: int) -> list[Meaning]:
        folder, parts = self.folders[file], name.parts
        if parts[0].startswith("."):
            starts, first = [folder[: len(folder) + 1 - len(parts[0])]], 1
        else:
            starts, first = [folder[:end] for end in range(len(folder), 0, -1)], 0
        for cut in range(name.imported, len(parts) if depth < LONGEST_CHAIN else 0):
            for start in starts:
                other = self.files.get(start + parts[first:cut])
                if other and (exported := self.readings[other].exports.get(parts[cut])):
                    rest, more = parts[cut + 1 :], max(0, elsewhere - cut - 1)
                    longer = [(x.then(*rest)._replace(keyword=name.keyword), n + more) for x, n in exported]
                    if found := self.in_the_dsl(longer, other, depth + 1):
                        return found
        return []
