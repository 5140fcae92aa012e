"""Which release of the DSL this process imports."""

import importlib.metadata
from dataclasses import dataclass
from functools import cache
from pathlib import Path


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


def _version_beside(package: Path) -> str:
    beside = importlib.metadata.distributions(name="nvidia-cutlass-dsl", path=[str(package.parents[2])])
    return next((found.version for found in beside), None) or importlib.metadata.version("nvidia-cutlass-dsl")
