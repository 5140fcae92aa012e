import gc
import os
import sys
from zlib import crc32

import pytest

from cutecheck.host.tuning import tune_for_compiling
from cutecheck.run.internals import print_ids_unchanged
from cutecheck.run.supervisor.settings import HELP

# The workers already use every core, and numpy's own threads would fight them.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

tune_for_compiling()

# With the first nothing is compiled, and with the second a kernel takes its tensors in another way.
for setting in ("CUTE_DSL_DRYRUN", "CUTE_DSL_ENABLE_TVM_FFI"):
    os.environ.pop(setting, None)

pytest_plugins = ["cutecheck.plugin"]


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("cutecheck")
    group.addoption("--target", dest="cutecheck_target", metavar="ARCH", help=HELP["target"])


def pytest_configure(config: pytest.Config) -> None:
    # Print each id as it is, not as a way from the user's folder into site-packages.
    if not config.invocation_params.dir.is_relative_to(config.rootpath):
        print_ids_unchanged(config)


@pytest.hookimpl(tryfirst=True)
def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if selecting := sys.modules.get("cutecheck.cases.selecting"):  # or no test has used `each`
        selecting.narrow(metafunc)


def pytest_collection_finish() -> None:
    gc.freeze()  # the cases last for the whole run, so no collection need look at them again


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    """The slow scripts first, then a fixed shuffle: a row of quick tests would wait on the controller."""
    if hasattr(config, "workerinput"):
        items.sort(key=lambda item: (not item.nodeid.startswith("tests/bugs/"), crc32(item.nodeid.encode())))
