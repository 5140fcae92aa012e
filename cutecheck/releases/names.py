"""How a user names a build of the DSL."""

import contextlib
import re
from dataclasses import dataclass
from pathlib import Path

from packaging.version import InvalidVersion, Version

from cutecheck.base.errors import UnableError
from cutecheck.releases.passwords import without_passwords

DEFAULT_CUDA = 12
INDEXED = re.compile(r"(?P<version>[^+/]+)(?:\+cu(?P<cuda>\d\d)\d?)?")  # torch's users write cu130
AS_A_PIN = re.compile(r"^(nvidia[-_]cutlass[-_]dsl)?==")


@dataclass(frozen=True)
class Indexed:
    """A release on the package index."""

    version: Version
    cuda: int = DEFAULT_CUDA

    def __str__(self) -> str:
        return f"{self.version}{_suffix(self.cuda)}"


@dataclass(frozen=True)
class Latest:
    cuda: int = DEFAULT_CUDA

    def __str__(self) -> str:
        return f"latest{_suffix(self.cuda)}"


@dataclass(frozen=True)
class Local:
    """A wheel, or a folder that has the DSL unpacked."""

    path: Path

    def __str__(self) -> str:
        return str(self.path)


@dataclass(frozen=True)
class Installed:
    """Whatever the caller's own Python imports."""

    def __str__(self) -> str:
        return "installed"


Build = Indexed | Local | Installed
Wanted = Build | Latest


def parse(text: str) -> Wanted:
    """A version wins over a folder of the same name, which `./4.9.0` picks."""
    text = text.strip()
    if text.lower() == "installed":
        return Installed()
    if match := INDEXED.fullmatch(AS_A_PIN.sub("", text.lower())):
        cuda = int(match["cuda"] or DEFAULT_CUDA)
        try:
            return Latest(cuda) if match["version"] == "latest" else Indexed(Version(match["version"]), cuda)
        except InvalidVersion:
            pass
    if not (path := _existing(text)):
        shown = repr(without_passwords(text, [text]))
        raise UnableError(
            f"{shown} is neither a release, such as 4.9.0, 4.9.0+cu13 or latest, nor a path that exists"
        )
    if not path.is_dir() and path.suffix != ".whl":
        raise UnableError(f"{text} is neither a wheel nor a folder")
    return Local(path.resolve() if path.is_dir() else path.absolute())


def parse_list(texts: list[str]) -> list[Wanted]:
    """Commas part the names, and so do spaces and semicolons, except within a path that exists."""
    names = [name for text in texts for part in _split(text, ",") for name in _split(part, r"[\s;]")]
    if not names:
        raise UnableError("--dsl names no release: give some, such as 4.8.1,latest")
    return list(map(parse, names))


def file_name(build: Wanted) -> str:
    """Short and safe. Two paths may share one."""
    name = build.path.name if isinstance(build, Local) else str(build)
    return re.sub(r"[^\w.+-]", "_", name).lstrip(".")[:80] or "dsl"


def _existing(text: str) -> Path | None:
    with contextlib.suppress(OSError, RuntimeError):  # a name that is too long, or the home of nobody
        if text and (path := Path(text).expanduser()).exists():
            return path
    return None


def _split(text: str, separator: str) -> list[str]:
    text = text.strip()
    return [text] if _existing(text) else [*filter(None, re.split(separator, text))]


def _suffix(cuda: int) -> str:
    return "" if cuda == DEFAULT_CUDA else f"+cu{cuda}"
