"""Run the scripts of the folders given with --known beside a project's own tests. PYTEST_DONT_REWRITE"""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from cutecheck.base.paths import SUITE_ROOT
from cutecheck.host.gpu import machine
from cutecheck.ledger.entries import Entry
from cutecheck.plugin.known_bugs import ENTRIES, hold_to_header
from cutecheck.run import listener
from cutecheck.run.supervisor.facts import facts

pytest_plugins = ["cutecheck.plugin.known_bugs"]


def pytest_configure(config: pytest.Config) -> None:
    """Whoever names single tests wants no others. The suite has tests/bugs for these scripts."""
    if config.rootpath == SUITE_ROOT or any("::" in argument for argument in config.args):
        return
    named = _named(config)
    for folder in _folders(config):
        if not any(path.is_relative_to(folder) or folder.is_relative_to(path) for path in named):
            config.args.append(str(folder))


@pytest.hookimpl(wrapper=True)
def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> Any:
    """In place of any other collector, since pytest would run a script by importing it."""
    collectors = yield
    config, path = parent.config, file_path.resolve()
    entry = config.stash[ENTRIES].get(path.stem)
    if (
        config.rootpath == SUITE_ROOT
        or not entry
        or entry.path != path
        or path.parent not in _folders(config)
    ):
        return collectors
    return [ScriptFile.from_parent(parent, path=file_path, nodeid=os.path.relpath(path, config.rootpath))]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """A project that asks for the fixture `ledger_entry` runs the scripts itself."""
    if any("ledger_entry" in getattr(item, "fixturenames", ()) for item in items):
        items[:] = [item for item in items if not isinstance(item, Script)]


class ScriptFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        yield Script.from_parent(self, name="script")


class Script(pytest.Item):
    @property
    def entry(self) -> Entry:
        return self.config.stash[ENTRIES][self.path.stem]

    def runtest(self) -> None:
        facts(self).update(depth="compile" if self.entry.gpu == "none" else "run", instruction="ledger")
        if reason := self.entry.gpu != "none" and machine().lacks(self.entry.gpu):
            pytest.skip(reason)
        with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
            patch.delenv(listener.VARIABLE, raising=False)  # its kernels are not the project's
            hold_to_header(self, self.entry, Path(folder))

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        is_verdict = isinstance(excinfo.value, pytest.fail.Exception)
        return str(excinfo.value) if is_verdict else super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.entry.name


def _folders(config: pytest.Config) -> list[Path]:
    """Under plain pytest, --known serves the marker, and a folder runs only if it is named as tests too."""
    known = list(dict.fromkeys(Path(folder).resolve() for folder in config.option.cutecheck_known))
    if config.option.cutecheck_selection:
        return known
    return [folder for folder in known if any(folder in (path, path.parent) for path in _named(config))]


def _named(config: pytest.Config) -> list[Path]:
    return [(config.invocation_params.dir / word.partition("::")[0]).resolve() for word in config.args]
