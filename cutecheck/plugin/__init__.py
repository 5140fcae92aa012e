"""cutecheck's options, markers and fixtures. PYTEST_DONT_REWRITE

A project opts in with `pytest_plugins = ["cutecheck.plugin"]` in its top conftest.py.
"""

import os

import pytest

from cutecheck.host.capacity import worker_count
from cutecheck.run.supervisor.settings import add_options

pytest_plugins = [
    "cutecheck.run.supervisor",
    "cutecheck.plugin.markers",
    "cutecheck.plugin.known_bugs",
    "cutecheck.plugin.own_bugs",
    "cutecheck.plugin.fixtures",
]


def pytest_addoption(parser: pytest.Parser) -> None:
    add_options(parser, prefix="")


@pytest.hookimpl(optionalhook=True, tryfirst=True)
def pytest_xdist_auto_num_workers() -> int | None:
    return None if "PYTEST_XDIST_AUTO_NUM_WORKERS" in os.environ else worker_count()
