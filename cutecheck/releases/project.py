"""Whose tests a command is about to run, in words that stay the same from night to night."""

import contextlib
import os
import tomllib
from pathlib import Path

from cutecheck.run.selection import Resolved

SUITE = "cutecheck's own suite"
MARKS_OF_A_ROOT = ("pyproject.toml", "pytest.ini", "setup.py", "setup.cfg", "tox.ini", ".git")


def whose(tests: Resolved) -> str:
    """A project goes by its name where it has one, since CI may check it out anywhere."""
    if tests.is_suite:
        return SUITE
    root = _root(Path(os.path.commonpath([path.resolve() for path in tests.paths] or [Path.cwd()])))
    with contextlib.suppress(OSError, ValueError, KeyError):
        return (
            f"the tests of {tomllib.loads((root / 'pyproject.toml').read_text('utf-8'))['project']['name']}"
        )
    return f"the tests in {root}"


def _root(tests: Path) -> Path:
    for folder in (tests, *tests.parents):
        if any((folder / mark).exists() for mark in MARKS_OF_A_ROOT):
            return folder
    if tests.is_relative_to(Path.cwd()):
        return Path.cwd()
    return tests if tests.is_dir() else tests.parent
