"""Strict expected failures: a known bug must show where the ledger says, as it says, and nowhere else."""

import re
from collections.abc import Callable, Generator
from pathlib import Path

import pytest

from cutecheck.base.errors import UnableError
from cutecheck.base.paths import LEDGER
from cutecheck.host.isolate import describe_status
from cutecheck.host.release import release
from cutecheck.ledger.entries import Entry, read_ledger
from cutecheck.plugin.scripts import end_warm_processes, run_script
from cutecheck.results.reasons import reason_in_output
from cutecheck.run.supervisor.facts import facts

ENTRIES = pytest.StashKey[dict[str, Entry]]()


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


def pytest_runtest_teardown(item: pytest.Item) -> None:
    """The scripts come in a row, and the tests after them need the memory."""
    if facts(item).get("instruction") != "ledger":
        end_warm_processes()


@pytest.fixture
def check_script(request: pytest.FixtureRequest, tmp_path: Path) -> Callable[[Entry], None]:
    return lambda entry: hold_to_header(request.node, entry, tmp_path)


def hold_to_header(item: pytest.Item, entry: Entry, folder: Path) -> None:
    """Run a ledger's script as a user would, and hold its exit status against its header."""
    answer = run_script(entry.path, folder)
    ending, said = answer.ending, answer.said
    if not answer.is_its_own:
        trouble = f"ended with {describe_status(ending.status)} before it gave its answer"
        said = reason_in_output(ending.stderr) or said
    elif ending.status == 0:
        if _is_affected(entry):
            pytest.fail(_fixed(entry), pytrace=False)
        return
    elif ending.status == 1:
        if _is_affected(entry):
            expect(item, [entry.name])
        trouble = f"shows on {_build()}, outside its range"
    elif said.startswith("OTHER SYMPTOM"):
        trouble = "has another symptom than its own"
    else:
        pytest.skip(f"{entry.name}: {said}")
    pytest.fail(f"{entry.name} {trouble}: {said}\n{ending.stdout}{ending.stderr}", pytrace=False)


def is_present(config: pytest.Config, name: str) -> bool:
    """Whether the ledger says that this release has the bug."""
    return _is_affected(config.stash[ENTRIES][name])


def expect(item: pytest.Item, names: list[str]) -> None:
    """End the test as one that met these known bugs. It is counted for the first."""
    entries = [item.config.stash[ENTRIES][name] for name in names]
    described = {entry.name: {"title": entry.title, "upstream": entry.upstream} for entry in entries}
    facts(item).update(known_bug=names[0], known_bugs=described)
    others = f" (also {', '.join(names[1:])})" if names[1:] else ""
    reason = f"{names[0]}: {entries[0].title}{others}"
    if item.config.getoption("runxfail", False):
        pytest.fail(reason, pytrace=False)
    raise pytest.xfail.Exception(reason, pytrace=False)  # a traceback would cost more than most tests


def _is_affected(entry: Entry) -> bool:
    return entry.affects(release().version, release().cuda)


def _build() -> str:
    return f"DSL {release().version} (CUDA {release().cuda})"


def _fixed(entry: Entry) -> str:
    return f"FIXED? {entry.name} no longer shows on {_build()}. If so, end its range in {entry.path}"
