import os

import pytest

# The workers already use every core, and numpy's own threads would fight them.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# With the first nothing is compiled, and with the second a kernel takes its tensors in another way.
for setting in ("CUTE_DSL_DRYRUN", "CUTE_DSL_ENABLE_TVM_FFI"):
    os.environ.pop(setting, None)

pytest_plugins = ["cutecheck.plugin"]


def pytest_configure(config: pytest.Config) -> None:
    # Print each id as it is, not as a way from the user's folder into site-packages.
    if not config.invocation_params.dir.is_relative_to(config.rootpath):
        config.cwd_relative_nodeid = lambda nodeid: nodeid  # type: ignore[method-assign]
