"""Where the suite and the caches are, in a checkout and in an install."""

import os
import sys
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
IS_CHECKOUT = not (PACKAGE / "suite").is_dir()
SUITE_ROOT = PACKAGE.parent if IS_CHECKOUT else PACKAGE / "suite"
LEDGER = SUITE_ROOT / "repro"


def cache_home() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "cutecheck"


def expose_suite() -> None:
    """Make `kernels` mean ours. A command calls this before it imports a kernel or a case."""
    if sys.path[0] != str(SUITE_ROOT):
        sys.path.insert(0, str(SUITE_ROOT))


def withdraw_suite() -> None:
    """Let `kernels` mean a project's own, even in an editable install. If PYTHONPATH asks, ours is last."""
    asked = [
        Path(folder).resolve() for folder in os.environ.get("PYTHONPATH", "").split(os.pathsep) if folder
    ]
    sys.path[:] = [folder for folder in sys.path if Path(folder).resolve() != SUITE_ROOT]
    sys.path += [str(SUITE_ROOT)] if SUITE_ROOT in asked else []


def importable_from(scratch: Path) -> Path:
    """A folder for another process's path that offers `cutecheck` alone, without a checkout's `kernels`."""
    link = scratch / "cutecheck"
    if not link.is_symlink():
        link.symlink_to(PACKAGE)
    return scratch
