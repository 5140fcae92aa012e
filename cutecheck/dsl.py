"""What differs between DSL releases, and every private DSL API, on the harness's side.

What an exported script needs as well is in `cutecheck.portable`.
"""

import hashlib
import importlib.metadata
import os
import pkgutil
import re
import sys
import sysconfig
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, wraps
from importlib.machinery import PathFinder
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

OBJECT_SYMBOL = "cutecheck_kernel"
NAMES_THE_DSL = re.compile(rb"cutlass\b(?<![/\w]cutlass)")  # not in a link or a path
MAY_NAME_THE_DSL = ("cutlass", "nvidia_cutlass_dsl", "cutecheck", "kernels", "torch", "torchgen", "cuda")
COMPILER_MODULE = "cutlass.base_dsl.compiler"


@dataclass(frozen=True)
class Release:
    version: str
    cuda: str  # of the compiler build
    path: Path


@cache
def release() -> Release:
    """The release that this process really imports, whatever the package metadata says."""
    import cutlass

    path = Path(cutlass.__file__).resolve().parent
    cuda = getattr(cutlass, "CUDA_VERSION", None)  # 4.3 has one build, and names neither it nor itself
    version = getattr(cutlass, "__version__", None) or _version_beside(path)
    return Release(version, f"{cuda.major}.{cuda.minor}" if cuda else "12.9", path)


def has_api(dotted_name: str) -> bool:
    if dotted_name.endswith(".MmaFP8Op") and release().version.startswith("4.5."):
        return not release().cuda.startswith("12.")  # that build has the name, and refuses every use
    try:
        pkgutil.resolve_name(dotted_name)
    except (ImportError, AttributeError):
        return False
    return True


@cache
def content_digest() -> str:
    """Of every file of the DSL, so that a patched copy of a release differs from it."""
    digest = hashlib.sha256()
    for root in _roots():
        for path in sorted(root.rglob("*")):
            if path.is_file() and path.suffix != ".pyc":
                with path.open("rb") as file:
                    digest.update(
                        bytes(path.relative_to(root)) + hashlib.file_digest(file, "sha256").digest()
                    )
    return digest.hexdigest()


@cache
def may_be_patched_in_memory() -> bool:
    """Whether code outside the DSL's files may have changed it, so that their digest can't vouch for it."""
    for folder in filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep)):
        offered = {path.stem for path in Path(folder).glob("*")}
        is_shim = "cutlass" in offered and not Path(folder, "cutlass", "cute", "core.py").exists()
        if is_shim or offered & {"sitecustomize", "usercustomize"}:
            return True
    if any(NAMES_THE_DSL.search(path.read_bytes()) for path in _foreign_code()):
        return True
    trusted = ("<", *map(str, _roots()), sysconfig.get_path("stdlib"))
    sources = {function.__code__.co_filename for function in _functions()}
    outside = (name for name in sources if not name.startswith(trusted))
    return any(
        not str(Path(name).resolve()).startswith(trusted) and "site-packages" not in name for name in outside
    )


def after_each_compile(notify: Callable[[], object]) -> None:
    """It leaves the import of the DSL to whoever wants it, since the import fixes the DSL's settings."""

    def instrument(module: Any) -> None:
        usual = module.Compiler.compile
        module.Compiler.compile = wraps(usual)(lambda *args, **named: (usual(*args, **named), notify())[0])

    class Finder:
        def find_spec(self, name: str, path: Any, target: Any = None) -> Any:
            spec: Any = PathFinder.find_spec(name, path) if name == COMPILER_MODULE else None
            if spec:
                execute = spec.loader.exec_module

                def execute_and_instrument(module: Any) -> None:
                    execute(module)
                    instrument(module)

                spec.loader.exec_module = execute_and_instrument
            return spec

    if COMPILER_MODULE in sys.modules:
        instrument(sys.modules[COMPILER_MODULE])
    else:
        sys.meta_path.insert(0, Finder())


def can_load_objects() -> bool:
    return not release().version.startswith("4.3.")


def export_object(compiled: Any) -> bytes:
    return bytes(compiled.dump_to_object(OBJECT_SYMBOL))


def load_object(path: Path) -> Any:
    from cutlass.cute.runtime import load_module

    return load_module(str(path))[OBJECT_SYMBOL]


def _modules() -> list[ModuleType]:
    import cutlass.cute  # noqa: F401

    return [module for name, module in list(sys.modules.items()) if name.partition(".")[0] == "cutlass"]


def _foreign_code() -> Iterator[Path]:
    """The files of others that have run in this process. One that changes the DSL has to name it."""
    trusted = {*sys.stdlib_module_names, *MAY_NAME_THE_DSL}
    for name, module in list(sys.modules.items()):
        package, file = name.partition(".")[0], getattr(module, "__dict__", {}).get("__file__")
        if file and package not in trusted and file.endswith(".py") and Path(file).is_file():
            yield Path(file)
    for folder in map(Path, sys.path):
        yield from (path for path in folder.glob("*.pth") if not path.name.startswith(MAY_NAME_THE_DSL))


def _roots() -> list[Path]:
    """The outermost folders that the DSL's modules came from: its compiler may lie apart from its Python."""
    files = (vars(module).get("__file__") for module in _modules())
    folders = {folder.resolve() for folder in {Path(file).parent for file in files if file}}
    return sorted(folder for folder in folders if folders.isdisjoint(folder.parents))


def _functions() -> Iterator[FunctionType]:
    for module in _modules():
        for value in list(vars(module).values()):
            for member in vars(value).values() if isinstance(value, type) else [value]:
                member = member.fget if isinstance(member, property) else member
                member = member.__func__ if isinstance(member, staticmethod | classmethod) else member
                if isinstance(member, FunctionType):
                    yield member


def _version_beside(package: Path) -> str:
    beside = importlib.metadata.distributions(name="nvidia-cutlass-dsl", path=[str(package.parents[2])])
    return next((found.version for found in beside), None) or importlib.metadata.version("nvidia-cutlass-dsl")
