"""--target: every process of the run stands in for a card of that architecture."""

import argparse
import os
from pathlib import Path

import pytest

from cutecheck.base.errors import UnableError
from cutecheck.base.paths import SUITE_ROOT
from cutecheck.host.gpu import TARGET_VARIABLE, machine
from cutecheck.host.targets import choose_target
from cutecheck.run.supervisor.settings import is_worker


def checked_target(typed: str, require_gpu: bool, sanitize: bool = False) -> str:
    if require_gpu or sanitize:
        other = "--require-gpu" if require_gpu else "--sanitize"
        raise UnableError(f"--target runs nothing on a GPU, so it can't go with {other}")
    return choose_target(typed)


def check_option(config: pytest.Config) -> None:
    """Under plain pytest. `cutecheck run` has checked its own."""
    option = config.option
    if option.cutecheck_target is not None and not option.cutecheck_selection and not is_worker(config):
        try:
            checked_target(option.cutecheck_target, option.cutecheck_require_gpu)
        except UnableError as error:
            raise pytest.UsageError(str(error)) from None


def stand_in(options: argparse.Namespace, rootdir: Path) -> None:
    if not options.cutecheck_target:
        return
    target = os.environ[TARGET_VARIABLE] = options.cutecheck_target.strip().lower()
    if rootdir != SUITE_ROOT:  # a project's tests ask torch and the DSL, not us
        os.environ.update(CUTE_DSL_ARCH=target, CUDA_VISIBLE_DEVICES="")
    machine.cache_clear()
