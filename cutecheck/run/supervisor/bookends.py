"""In each of a run's processes: keep the time wherever no test or file is to blame."""

from collections.abc import Generator

import pytest

from cutecheck.run import internals, limits

CONTROLLERS_PATIENCE = 3  # times a worker's, so that the one that hangs is ended first, and named


class Bookends:
    """Only for a process that we started. Another may be a program that goes on after `pytest.main`."""

    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.seconds = limits.outside_tests(config.option.cutecheck_case_timeout)
        limits.end_process_in(self.seconds)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self) -> None:
        limits.cancel()  # a warden takes over, and knows which file or test to blame

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self) -> None:
        """No warden watches a controller, nor a worker between two tests. Either may hang in a hook."""
        if internals.has_workers(self.config):
            limits.end_process_in(self.seconds * CONTROLLERS_PATIENCE)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtestloop(self) -> Generator[None, object, object]:
        try:
            return (yield)
        finally:
            limits.cancel()  # each rerun of a failure has a limit of its own

    def pytest_enter_pdb(self) -> None:
        limits.cancel()

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_sessionfinish(self) -> Generator[None, None, None]:
        limits.end_process_in(
            self.seconds * (CONTROLLERS_PATIENCE if internals.has_workers(self.config) else 1)
        )
        yield
