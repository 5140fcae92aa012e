"""What differs between DSL releases, and every private DSL API, on the harness's side.

What an exported script needs as well is in `cutecheck.portable`.
"""

import hashlib
import importlib.metadata
import pkgutil
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

OBJECT_SYMBOL = "cutecheck_kernel"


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
    try:
        pkgutil.resolve_name(dotted_name)
    except (ImportError, AttributeError):
        return False
    return True


def content_digest() -> str:
    """Of every file of the DSL, so that a patched copy of a release differs from it."""
    import cutlass

    digest = hashlib.sha256()
    for root in dict.fromkeys(Path(folder).resolve() for folder in (*cutlass.__path__, *cutlass._mlir.__path__)):
        for path in sorted(root.rglob("*")):
            if path.is_file() and path.suffix != ".pyc":
                with path.open("rb") as file:
                    digest.update(bytes(path.relative_to(root)) + hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def export_object(compiled: Any) -> bytes:
    """Code that another process can load, or nothing on 4.3, which can't load it."""
    return bytes(compiled.dump_to_object(OBJECT_SYMBOL)) if not release().version.startswith("4.3.") else b""


def load_object(path: Path) -> tuple[Any, Any]:
    """The function to launch, and its module, which must outlive it."""
    from cutlass.cute.runtime import load_module

    module = load_module(str(path))
    return module[OBJECT_SYMBOL], module


def _version_beside(package: Path) -> str:
    site = str(package.parents[2])
    beside = importlib.metadata.distributions(name="nvidia-cutlass-dsl", path=[site])
    return next((found.version for found in beside), None) or importlib.metadata.version("nvidia-cutlass-dsl")
