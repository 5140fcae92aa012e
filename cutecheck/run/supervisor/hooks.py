"""The hooks that set the supervisor's parts to work. PYTEST_DONT_REWRITE"""

from collections.abc import Generator

import pytest

from cutecheck.base.paths import SUITE_ROOT, withdraw_suite
from cutecheck.run import internals, limits
from cutecheck.run.supervisor.bookends import Bookends
from cutecheck.run.supervisor.crashes import Crashes
from cutecheck.run.supervisor.facts import FactKeeper
from cutecheck.run.supervisor.interruption import Interruption
from cutecheck.run.supervisor.recorder import Recorder
from cutecheck.run.supervisor.rerun import Reruns
from cutecheck.run.supervisor.settings import add_options, has_xdist, is_worker, runs_tests
from cutecheck.run.supervisor.target import check_option, follow_option
from cutecheck.run.supervisor.watch import Watch
from cutecheck.run.supervisor.workers import Workers, choose_workers

RECORDER = pytest.StashKey[Recorder]()


def pytest_addoption(parser: pytest.Parser) -> None:
    add_options(parser, prefix="cutecheck-")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config, parser: pytest.Parser) -> None:
    if not early_config.known_args_namespace.cutecheck_selection:
        return
    limits.end_process_in(limits.outside_tests(early_config.known_args_namespace.cutecheck_case_timeout))
    follow_option(
        early_config.known_args_namespace, early_config.rootpath
    )  # before a conftest imports the DSL
    if early_config.rootpath != SUITE_ROOT:
        withdraw_suite()
    if not early_config.pluginmanager.hasplugin("cacheprovider"):
        parser.addini(
            "cache_dir", "`cutecheck run` sets it, and a project's strict settings must not refuse that."
        )


@pytest.hookimpl(wrapper=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, object, object]:
    check_option(config)
    follow_option(config.option, config.rootpath)
    if config.option.cutecheck_selection and not is_worker(config) and runs_tests(config.option):
        choose_workers(config)
    status = yield
    recorder = config.stash.get(RECORDER, None)
    return status or (recorder.objection if recorder else status)


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    if not runs_tests(config.option):
        return
    parts: list[object] = [FactKeeper(), Watch(config)]
    if is_worker(config) or config.option.cutecheck_selection:
        parts.append(Bookends(config))
    if is_worker(config):
        internals.send_whatever_tests_say(config)
    else:
        recorder = config.stash[RECORDER] = Recorder(config)
        parts += [recorder, Reruns(config, recorder), Interruption(config, recorder)]
        if has_xdist(config):
            parts += [Workers(config), Crashes(config, recorder)]
    for part in parts:
        config.pluginmanager.register(part)
