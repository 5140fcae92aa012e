"""Strict expected failures: a known bug must show where the ledger says, as it says, and nowhere else."""

import re
import sys
from collections.abc import Callable, Generator
from pathlib import Path

import pytest

from cutecheck.base.errors import UnableError
from cutecheck.base.paths import LEDGER
from cutecheck.host.isolate import describe_status, run_isolated
from cutecheck.host.release import release
from cutecheck.ledger.entries import Entry, read_ledger
from cutecheck.run.supervisor.facts import facts

ENTRIES = pytest.StashKey[dict[str, Entry]]()
CANNOT_TELL = 125
# Python exits 1 on an uncaught error, which would read as "the bug shows".
LAUNCHER = """
import os, runpy, sys, traceback
sys.argv, sys.path[0] = sys.argv[1:], os.path.dirname(sys.argv[1])
try:
    runpy.run_path(sys.argv[0], run_name="__main__")
except Exception:
    traceback.print_exc()
    sys.exit(70)
"""


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "known_bug(name, match): fails with that symptom where that entry says"
    )
    try:
        config.stash[ENTRIES] = read_ledger([LEDGER, *map(Path, config.option.cutecheck_known)])
    except UnableError as error:
        raise pytest.UsageError(str(error)) from None


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "ledger_entry" in metafunc.fixturenames:
        entries = metafunc.config.stash[ENTRIES].values()
        marks = [getattr(pytest.mark, "compile" if entry.gpu == "none" else entry.gpu) for entry in entries]
        params = [pytest.param(x, id=x.name, marks=mark) for x, mark in zip(entries, marks, strict=True)]
        metafunc.parametrize("ledger_entry", params)


def pytest_runtest_setup(item: pytest.Item) -> None:
    for marker in item.iter_markers("known_bug"):
        if len(marker.args) != 1 or not marker.kwargs.get("match"):
            pytest.fail(
                "known_bug takes a script's name, and match=, a pattern for its symptom", pytrace=False
            )
        if marker.args[0] not in item.config.stash[ENTRIES]:
            pytest.fail(
                f"known_bug names {marker.args[0]!r}, and the ledger has no such script", pytrace=False
            )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    marked = [
        (item.config.stash[ENTRIES][x.args[0]], x.kwargs["match"]) for x in item.iter_markers("known_bug")
    ]
    expected = [(entry, symptom) for entry, symptom in marked if _is_affected(entry)]
    try:
        yield
    except (Exception, pytest.fail.Exception) as error:
        for entry, symptom in expected:
            if re.search(symptom, str(error)):
                expect(item, [entry.name])
        raise
    if expected:
        pytest.fail(_fixed(expected[0][0]), pytrace=False)


@pytest.fixture
def check_script(request: pytest.FixtureRequest, tmp_path: Path) -> Callable[[Entry], None]:
    """Run a ledger's script as a user would, and hold its exit status against its header."""

    def check(entry: Entry) -> None:
        ending = run_isolated([sys.executable, "-c", LAUNCHER, entry.path], timeout=None, cwd=tmp_path)
        said = (ending.stdout.strip() or ending.stderr.strip() or "it printed nothing").splitlines()[-1]
        if ending.status == 0:
            if _is_affected(entry):
                pytest.fail(_fixed(entry), pytrace=False)
            return
        if ending.status == 1 and _is_affected(entry):
            expect(request.node, [entry.name])
        if ending.status == CANNOT_TELL and not said.startswith("OTHER SYMPTOM"):
            pytest.skip(f"{entry.name}: {said}")
        trouble = {
            1: f"shows on {_build()}, outside its range",
            CANNOT_TELL: "has another symptom than its own",
        }
        headline = (
            trouble.get(ending.status) or f"ended with {describe_status(ending.status)}, not 0, 1 or 125"
        )
        pytest.fail(f"{entry.name} {headline}: {said}\n{ending.stdout}{ending.stderr}", pytrace=False)

    return check


def is_present(config: pytest.Config, name: str) -> bool:
    """Whether the ledger says that this release has the bug."""
    return _is_affected(config.stash[ENTRIES][name])


def expect(item: pytest.Item, names: list[str]) -> None:
    """End the test as one that met these known bugs. It is counted for the first."""
    entries = [item.config.stash[ENTRIES][name] for name in names]
    described = {entry.name: {"title": entry.title, "upstream": entry.upstream} for entry in entries}
    facts(item).update(known_bug=names[0], known_bugs=described)
    others = f" (also {', '.join(names[1:])})" if names[1:] else ""
    pytest.xfail(f"{names[0]}: {entries[0].title}{others}")


def _is_affected(entry: Entry) -> bool:
    return entry.affects(release().version, release().cuda)


def _build() -> str:
    return f"DSL {release().version} (CUDA {release().cuda})"


def _fixed(entry: Entry) -> str:
    return f"FIXED? {entry.name} no longer shows on {_build()}. If so, end its range in {entry.path}"
