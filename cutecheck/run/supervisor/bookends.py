"""In each of a run's processes: keep the time until the tests are collected, and again after the last."""

from collections.abc import Generator

import pytest

from cutecheck.run import internals, limits
from cutecheck.run.supervisor.settings import is_worker


class Bookends:
    """Only for a process that we started. Another may be a program that goes on after `pytest.main`."""

    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.seconds = limits.outside_tests(config.option.cutecheck_case_timeout)
        limits.end_process_in(self.seconds)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self) -> None:
        limits.cancel()  # a warden takes over, and knows which file or test to blame

    def pytest_enter_pdb(self) -> None:
        limits.cancel()

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_sessionfinish(self) -> Generator[None, None, None]:
        waits_for_workers = not is_worker(self.config) and internals.has_workers(self.config)
        limits.end_process_in(self.seconds * (3 if waits_for_workers else 1))
        yield
