"""Putting one build of the DSL, and nothing else, into a site-packages folder."""

import hashlib
import importlib.metadata
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from cutecheck.base.errors import UnableError
from cutecheck.releases.index import DSL
from cutecheck.releases.installers import install
from cutecheck.releases.names import DEFAULT_CUDA, Build, Indexed, Local

ROOT = "nvidia_cutlass_dsl"
# Where `cutlass` may lie in a folder that a user names: from a virtual environment down to the package.
PLACES = (
    f"{ROOT}/*_packages/cutlass",
    f"site-packages/{ROOT}/*_packages/cutlass",
    f"lib/python*/site-packages/{ROOT}/*_packages/cutlass",
    "*_packages/cutlass",
    "cutlass",
    "../cutlass",
)


def install_dsl(build: Build, site: Path) -> None:
    if isinstance(build, Indexed):
        install(f"{DSL}=={build.version}", site, "--no-deps")
        _install_parts(site, "" if build.cuda == DEFAULT_CUDA else f"cu{build.cuda}", wheels=[])
    elif isinstance(build, Local) and build.path.is_dir():
        for name, source in _unpacked_parts(build.path).items():
            shutil.copytree(source, site / name, ignore=shutil.ignore_patterns("__pycache__"))
    elif isinstance(build, Local):
        install(str(build.path), site, "--no-deps", "--no-index")
        _install_parts(site, "", _wheels_beside(build.path))


def install_missing(build: Build, site: Path, extras: Path) -> list[str]:
    """Put what the DSL needs, and the caller lacks, into `extras`. The answer is a list of warnings."""
    warnings = []
    for need in sorted({need for need in _requirements(site, "") if not _is_dsl(need.name)}, key=str):
        if have := next(iter(importlib.metadata.distributions(name=need.name)), None):
            if not need.specifier.contains(have.version, prereleases=True):
                warnings.append(
                    f"{build} asks for {need.name}{need.specifier}, and runs with your {have.version}"
                )
        elif not any(importlib.metadata.distributions(name=need.name, path=[str(extras)])):
            try:
                install(f"{need.name}{need.specifier}", extras)
            except UnableError:
                if isinstance(build, Indexed):
                    raise
                # A host with no index can often do without.
                warnings.append(f"{build} asks for {need.name}, which you lack and which would not install")
    return warnings


def fingerprint(build: Build) -> str:
    """Changes when the files behind a path do, so that a kept copy is never stale."""
    if not isinstance(build, Local):
        return str(build)
    if build.path.is_dir():
        files = [file for folder in _unpacked_parts(build.path).values() for file in _files(folder)]
    else:
        files = [build.path, *_wheels_beside(build.path)]
    stats = {str(file): file.stat() for file in files}
    facts = sorted((name, stat.st_size, stat.st_ctime_ns) for name, stat in stats.items())
    return hashlib.sha256(repr(facts).encode()).hexdigest()


def _install_parts(site: Path, extra: str, wheels: list[Path]) -> None:
    """One at a time and by name: up to 4.5, the cu13 wheel must overwrite files of the base wheel."""
    while True:
        have = {canonicalize_name(found.name) for found in importlib.metadata.distributions(path=[str(site)])}
        parts = {canonicalize_name(need.name): need for need in _requirements(site, extra)}
        name = min((name for name in parts.keys() - have if _is_dsl(name)), default=None)
        if not name:
            return
        beside = [wheel for wheel in wheels if canonicalize_name(wheel.name.split("-")[0]) == name]
        source = ["--no-index", "--find-links", str(beside[0].parent)] if beside else []
        install(f"{name}{parts[name].specifier}", site, "--no-deps", *source)


def _requirements(site: Path, extra: str) -> Iterator[Requirement]:
    for found in importlib.metadata.distributions(path=[str(site)]):
        for need in map(Requirement, found.requires or []):
            if not need.marker or need.marker.evaluate({"extra": extra}):
                yield need


def _is_dsl(name: str) -> bool:
    return canonicalize_name(name).startswith(DSL)


def _wheels_beside(wheel: Path) -> list[Path]:
    version = "".join(wheel.name.split("-")[1:2])
    return sorted(wheel.parent.glob(f"{ROOT}*-{version}-*.whl"))


def _unpacked_parts(folder: Path) -> dict[str, Path]:
    """The folders to copy, by their place under site-packages."""
    found = (path.parent for place in PLACES for path in sorted(folder.glob(f"{place}/__init__.py")))
    package = next((path for path in found if ".." not in path.parts or folder.name == "cutlass"), None)
    if not package:
        raise UnableError(f"{folder} has no unpacked DSL: it should hold {ROOT}/*_packages/cutlass")
    package = Path(os.path.normpath(package))
    root = package.parent.parent
    if root.name != ROOT and root != folder:
        return {f"{ROOT}/dsl_packages/cutlass": package}
    return {ROOT: root} | {info.name: info for info in root.parent.glob(f"{ROOT}*.dist-info")}


def _files(folder: Path) -> Iterator[Path]:
    for parent, _, names in os.walk(folder, followlinks=True):
        yield from (Path(parent, name) for name in names if not name.endswith(".pyc"))
