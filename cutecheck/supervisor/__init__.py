"""The pytest plugin that keeps a run alive through faults, and records it. PYTEST_DONT_REWRITE

`cutecheck run` loads it into other projects' tests, so it has no markers or fixtures, and its options have
a prefix. `cutecheck.plugin` adds those for the projects that ask.
"""

import pytest

from cutecheck.supervisor.crashes import Crashes
from cutecheck.supervisor.facts import FactKeeper
from cutecheck.supervisor.interruption import Interruption
from cutecheck.supervisor.recorder import Recorder
from cutecheck.supervisor.rerun import Reruns
from cutecheck.supervisor.settings import add_options, is_worker, runs_tests
from cutecheck.supervisor.watch import Watch
from cutecheck.supervisor.workers import Workers


def pytest_addoption(parser: pytest.Parser) -> None:
    add_options(parser, prefix="cutecheck-")


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    if not runs_tests(config):
        return
    parts: list[object] = [FactKeeper(config), Watch(config)]
    if not is_worker(config):
        recorder = Recorder(config)
        parts += [recorder, Reruns(config, recorder), Interruption(config, recorder)]
        if config.pluginmanager.hasplugin("xdist"):
            parts += [Workers(config), Crashes(config, recorder)]
    for part in parts:
        config.pluginmanager.register(part)
