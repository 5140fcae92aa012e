"""What may import what. docs/architecture.md has the floors."""

import re
import sys

import pytest
from support.imports import imported_by, imported_modules

from cutecheck.base.paths import PACKAGE, SUITE_ROOT

ROWS = re.findall(r"^\| (\d) \| (`.*?`) \|", (SUITE_ROOT / "docs/architecture.md").read_text(), re.MULTILINE)
FLOORS = {folder: int(floor) for floor, folders in ROWS for folder in re.findall(r"`(\w+)`", folders)}


def libraries_of(folder):
    return imported_by(*folder.rglob("*.py")) - sys.stdlib_module_names


def test_the_package_holds_only_its_floors():
    held = {path.name for path in PACKAGE.iterdir() if path.is_file() or any(path.rglob("*.py"))}
    assert held == {"__init__.py", "__main__.py", *FLOORS}


@pytest.mark.parametrize("folder", FLOORS)
def test_a_folder_imports_only_from_lower_floors(folder):
    allowed = {folder, "__version__", *(other for other in FLOORS if FLOORS[other] < FLOORS[folder])}
    against = [
        f"{path.relative_to(PACKAGE)} imports {name}"
        for path in (PACKAGE / folder).rglob("*.py")
        for name in imported_modules(path)
        if name.startswith(".") or (name.startswith("cutecheck.") and name.split(".")[1] not in allowed)
    ]
    assert against == []


@pytest.mark.parametrize(
    ("folder", "allowed"),
    [
        ("kernels", {"cutlass", "cuda", "kernels"}),
        ("repro", {"cutlass", "cuda", "torch", "tvm_ffi"}),
        ("cutecheck/standalone", {"cutlass", "cuda", "torch", "tvm_ffi", "numpy", "cutecheck", "kernels"}),
        ("cutecheck/oracle", {"numpy", "ml_dtypes", "cutecheck"}),
    ],
)
def test_what_must_stand_alone_does(folder, allowed):
    assert set() < libraries_of(SUITE_ROOT / folder) <= allowed


def test_the_plugin_needs_no_kernels():
    assert "kernels" not in libraries_of(PACKAGE / "plugin") | libraries_of(PACKAGE / "check")
