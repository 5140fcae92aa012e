"""How a user names a build of the DSL."""

import re
from dataclasses import dataclass
from pathlib import Path

from packaging.version import InvalidVersion, Version

from cutecheck.base.errors import UnableError

DEFAULT_CUDA = 12
INDEXED = re.compile(r"(?P<version>[^+/]+)(?:\+cu(?P<cuda>\d+))?")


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
    if text == "installed":
        return Installed()
    if match := INDEXED.fullmatch(text):
        cuda = int(match["cuda"] or DEFAULT_CUDA)
        try:
            return Latest(cuda) if match["version"] == "latest" else Indexed(Version(match["version"]), cuda)
        except InvalidVersion:
            pass
    path = Path(text).expanduser()
    if not text or not path.exists():
        raise UnableError(
            f"{text!r} is neither a release, such as 4.9.0, 4.9.0+cu13 or latest, nor a path that exists"
        )
    if not path.is_dir() and path.suffix != ".whl":
        raise UnableError(f"{text} is neither a wheel nor a folder")
    return Local(path.resolve() if path.is_dir() else path.absolute())


def parse_list(texts: list[str]) -> list[Wanted]:
    return [parse(name.strip()) for text in texts for name in text.split(",")]


def file_name(build: Wanted) -> str:
    """Short and safe. Two paths may share one."""
    name = build.path.name if isinstance(build, Local) else str(build)
    return re.sub(r"[^\w.+-]", "_", name).lstrip(".")[:80] or "dsl"


def _suffix(cuda: int) -> str:
    return "" if cuda == DEFAULT_CUDA else f"+cu{cuda}"
