"""From a test's id, as pytest prints it, to what the test checks."""

import contextlib
import difflib
import io
import os
from pathlib import Path
from typing import Any

import pytest

from cutecheck.base.errors import UnableError
from cutecheck.base.paths import SUITE_ROOT, expose_suite
from cutecheck.check.claim import Check
from cutecheck.host.gpu import TARGET_VARIABLE
from cutecheck.ledger.entries import Entry

TESTS = SUITE_ROOT / "tests"
SUGGESTIONS = 5


def find_test(typed: str, known: list[Path]) -> Check | Entry:
    file, separator, name = _bare(typed).partition("::")
    path = _in_the_suite(file)
    wanted = f"{path.relative_to(SUITE_ROOT) if path else file}{separator}{name}"
    items = _collect(path if path and path.is_file() else TESTS, known)
    if wanted in items:
        return _described(items[wanted])
    others = "".join(f"\n  {one}" for one in nearest(wanted, list(items)))
    raise UnableError(f"the suite has no test {typed!r}; the nearest are:{others}")


def every_check() -> dict[str, Check]:
    """By the id of its test. Some cases are made in the test files themselves."""
    items = _collect(TESTS, [])
    return {name: x for name, item in items.items() for x in _parameters(item) if isinstance(x, Check)}


def _bare(typed: str) -> str:
    """Without what a line of pytest's summary has around the id."""
    return next((word for word in typed.split() if "::" in word), typed.strip())


def _in_the_suite(file: str) -> Path | None:
    """pytest prints a path from the current folder, or from the suite's root."""
    for path in (Path(file).resolve(), (SUITE_ROOT / file).resolve()):
        if path.is_relative_to(TESTS) and not path.is_relative_to(TESTS / "harness") and path.exists():
            return path
    return None


def _collect(path: Path, known: list[Path]) -> dict[str, Any]:
    items: dict[str, Any] = {}
    errors: list[str] = []

    class Listener:
        def pytest_collection_finish(self, session: pytest.Session) -> None:
            items.update({item.nodeid: item for item in session.items})

        def pytest_collectreport(self, report: pytest.CollectReport) -> None:
            errors.extend([report.longreprtext] if report.failed else [])

    options = ["-c", str(SUITE_ROOT / "pytest.ini"), f"--rootdir={SUITE_ROOT}", f"--confcutdir={SUITE_ROOT}"]
    options += ["--collect-only", "-qq", "--cutecheck-full", "--assert=plain", "-p", "no:cacheprovider"]
    options += [f"--cutecheck-known={folder.resolve()}" for folder in known]
    options += [f"--cutecheck-target={target}"] if (target := os.environ.get(TARGET_VARIABLE)) else []
    expose_suite()
    os.environ.pop("PYTEST_ADDOPTS", None)  # a selection there would hide tests
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()) as said:
        pytest.main([*options, str(path)], plugins=[Listener()])
    if not items:
        why = "".join([said.getvalue(), *errors]).strip().splitlines() or ["it has no tests"]
        raise UnableError(f"{path} could not be loaded: {why[-1].removeprefix('E ').strip()}")
    return items


def _parameters(item: Any) -> list[Any]:
    return list(item.callspec.params.values()) if hasattr(item, "callspec") else []


def _described(item: Any) -> Check | Entry:
    for value in _parameters(item):
        if isinstance(value, Check | Entry):
            return value
    raise UnableError(f"{item.nodeid} checks no case's layouts, PTX or values, so it has no script")


def nearest(wanted: str, ids: list[str]) -> list[str]:
    """A part of an id, such as a case's, is nearest to the ids that hold it."""
    holding = [one for one in ids if wanted.lower() in one.lower()]
    matcher = difflib.SequenceMatcher(b=wanted.lower(), autojunk=False)

    def likeness(one: str, measure: str) -> float:
        matcher.set_seq1(one.lower())
        return -float(getattr(matcher, measure)())

    likely = holding or sorted(ids, key=lambda one: likeness(one, "quick_ratio"))[:400]
    return sorted(likely[:400], key=lambda one: likeness(one, "ratio"))[:SUGGESTIONS]
