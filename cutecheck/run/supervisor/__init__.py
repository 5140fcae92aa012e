"""The pytest plugin that keeps a run alive through faults, and records it. PYTEST_DONT_REWRITE

`cutecheck run` loads it into other projects' tests, so it has no markers or fixtures, and its options have
a prefix. `cutecheck.plugin` adds those for the projects that ask.
"""

from collections.abc import Generator

import pytest

from cutecheck.base.paths import SUITE_ROOT, withdraw_suite
from cutecheck.run.supervisor.crashes import Crashes
from cutecheck.run.supervisor.facts import FactKeeper
from cutecheck.run.supervisor.interruption import Interruption
from cutecheck.run.supervisor.recorder import Recorder
from cutecheck.run.supervisor.rerun import Reruns
from cutecheck.run.supervisor.settings import add_options, has_xdist, is_worker, runs_tests
from cutecheck.run.supervisor.watch import Watch
from cutecheck.run.supervisor.workers import Workers, choose_workers


def pytest_addoption(parser: pytest.Parser) -> None:
    add_options(parser, prefix="cutecheck-")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config, parser: pytest.Parser) -> None:
    if not early_config.known_args_namespace.cutecheck_selection:
        return
    if early_config.rootpath != SUITE_ROOT:
        withdraw_suite()
    if not early_config.pluginmanager.hasplugin("cacheprovider"):
        parser.addini(
            "cache_dir", "`cutecheck run` sets it, and a project's strict settings must not refuse that."
        )


@pytest.hookimpl(wrapper=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, object, object]:
    if config.option.cutecheck_selection and not is_worker(config) and runs_tests(config):
        choose_workers(config)
    return (yield)


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    if not runs_tests(config):
        return
    parts: list[object] = [FactKeeper(config), Watch(config)]
    if not is_worker(config):
        recorder = Recorder(config)
        parts += [recorder, Reruns(config, recorder), Interruption(config, recorder)]
        if has_xdist(config):
            parts += [Workers(config), Crashes(config, recorder)]
    for part in parts:
        config.pluginmanager.register(part)
