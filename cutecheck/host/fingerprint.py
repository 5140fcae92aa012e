"""Whether the DSL is the same code as in an earlier run, which the kernel cache must know."""

import hashlib
import math
import os
import re
import sys
import sysconfig
import time
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from types import FunctionType, ModuleType

import psutil

from cutecheck.base.paths import SUITE_ROOT

SUITE_TESTS = SUITE_ROOT / "tests"
IMPORTS_THE_DSL = re.compile(rb"^\s*(import|from) .*\bcutlass\b", re.MULTILINE)
NAMES_THE_DSL = re.compile(rb"cutlass\b(?<![/\w]cutlass)")  # not in a link or a path
MAY_NAME_THE_DSL = ("cutlass", "nvidia_cutlass_dsl", "cutecheck", "kernels", "torch", "torchgen", "cuda")


def _start_of_this_process() -> float:
    """psutil's own figure has the boot's time in whole seconds, and is rounded down to a tick."""
    since_boot = psutil.Process().create_time() - psutil.boot_time() + 1 / os.sysconf("SC_CLK_TCK")
    return time.time() - time.clock_gettime(time.CLOCK_BOOTTIME) + since_boot


STARTED = _start_of_this_process()


@cache
def dsl_files() -> list[Path]:
    files = (path for root in _roots() for path in sorted(root.rglob("*")))
    return [path for path in files if path.is_file() and path.suffix != ".pyc"]


@cache
def content_digest() -> str:
    """Of every file of the DSL, so that a patched copy of a release differs from it."""
    digest, top = hashlib.sha256(), os.path.commonpath(dsl_files())
    for path in dsl_files():
        with path.open("rb") as file:
            digest.update(bytes(path.relative_to(top)) + hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def changed_since_start(files: Iterable[Path], earlier: float = math.inf) -> bool:
    """If so, this process may run other code than they now hold. A copy can keep an old mtime."""
    try:
        return any(path.stat().st_ctime > min(STARTED, earlier) for path in files)
    except FileNotFoundError:
        return True


@cache
def may_be_patched_in_memory() -> bool:
    """Whether code outside the DSL's files may have changed it, so that their digest can't vouch for it."""
    for folder in filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep)):
        offered = {path.stem for path in Path(folder).glob("*")}
        is_shim = "cutlass" in offered and not Path(folder, "cutlass", "cute", "core.py").exists()
        if is_shim or offered & {"sitecustomize", "usercustomize"}:
            return True
    if any(map(_may_patch, _foreign_code())):
        return True
    trusted = ("<", *map(str, _roots()), sysconfig.get_path("stdlib"))
    sources = {function.__code__.co_filename for function in _functions()}
    outside = (name for name in sources if not name.startswith(trusted))
    return any(
        not str(Path(name).resolve()).startswith(trusted) and "site-packages" not in name for name in outside
    )


def _may_patch(path: Path) -> bool:
    """The suite's own tests speak of the DSL, so there only an import counts."""
    is_ours = path.name.startswith("test_") and path.resolve().is_relative_to(SUITE_TESTS)
    return bool((IMPORTS_THE_DSL if is_ours else NAMES_THE_DSL).search(path.read_bytes()))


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
    values = {id(value): value for module in _modules() for value in list(vars(module).values())}
    for value in values.values():
        for member in vars(value).values() if isinstance(value, type) else [value]:
            member = member.fget if isinstance(member, property) else member
            member = member.__func__ if isinstance(member, (staticmethod, classmethod)) else member
            if isinstance(member, FunctionType):
                yield member
