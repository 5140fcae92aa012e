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


def adopt_target(typed: str, is_suite: bool, needs_gpu: bool) -> str:
    """Check it, and stand in for it from here on."""
    if needs_gpu and not is_suite:
        raise UnableError(
            "under --target your own tests see no card, so --require-gpu and --sanitize can't apply"
        )
    target = choose_target(typed)
    _stand_in(target, is_suite)
    return target


def follow_option(options: argparse.Namespace, rootdir: Path) -> None:
    """A worker on another machine has the option, but not our environment. The option alone decides."""
    if options.cutecheck_target:
        _stand_in(options.cutecheck_target.strip().lower(), rootdir == SUITE_ROOT)
    elif os.environ.pop(TARGET_VARIABLE, None):
        machine.cache_clear()


def check_option(config: pytest.Config) -> None:
    """Under plain pytest. `cutecheck run` has checked its own."""
    option = config.option
    if option.cutecheck_target is not None and not option.cutecheck_selection and not is_worker(config):
        try:
            adopt_target(option.cutecheck_target, config.rootpath == SUITE_ROOT, option.cutecheck_require_gpu)
        except UnableError as error:
            raise pytest.UsageError(str(error)) from None


def _stand_in(target: str, is_suite: bool) -> None:
    os.environ[TARGET_VARIABLE] = target
    if not is_suite:  # a project's tests ask torch and the DSL, not us
        os.environ.update(CUTE_DSL_ARCH=target, CUDA_VISIBLE_DEVICES="")
    machine.cache_clear()
