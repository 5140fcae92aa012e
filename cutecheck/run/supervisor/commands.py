"""A run's command line: what it leaves unsaid, and the one that runs a failed test again."""

import os
import shlex
from collections.abc import Iterator
from pathlib import Path

import pytest

from cutecheck.base.paths import SUITE_ROOT
from cutecheck.run import internals
from cutecheck.run.limits import DEFAULT_TIMEOUT
from cutecheck.run.supervisor.facts import selection_of

FOLDER, OTHER_FOLDER = "cutecheck-rerun", "cutecheck-rerun-2"  # never the one whose report is being read
FILTERS = ("keyword", "markexpr", "deselect", "ignore", "ignore_glob")  # by their names in pytest's options


def unseen_filters(config: pytest.Config) -> Iterator[str]:
    """Why a run may hold fewer tests than its arguments name."""
    if added := os.environ.get("PYTEST_ADDOPTS"):
        options = internals.parse(shlex.split(added), config).options
        if any(getattr(options, name) for name in FILTERS):
            yield f"PYTEST_ADDOPTS may have left tests out: {added}"
    if config.getoption("lf", False) or config.getoption("stepwise", False):
        yield "--last-failed or --stepwise leaves out the tests that passed in an earlier run"


def rerun_options(config: pytest.Config) -> list[str]:
    """All that the run was given but its paths: without a project's own flag, the test may skip itself."""
    option, args = config.option, selection_of(config).args
    operands = internals.parse(args, config).operands
    words = [word for place, word in enumerate(args) if place not in operands and word != "--"]
    if option.cutecheck_selection:  # plain pytest has these among its arguments
        words += [f"--known={folder}" for folder in option.cutecheck_known]
        words += [f"--sanitize={option.cutecheck_sanitize}"] if option.cutecheck_sanitize else []
        words += [f"--target={option.cutecheck_target}"] if option.cutecheck_target else []
        words += ["--require-gpu"] if option.cutecheck_require_gpu else []
        words += ["--no-cache"] if option.cutecheck_no_cache else []
        if option.cutecheck_case_timeout != DEFAULT_TIMEOUT:
            words.append(f"--case-timeout={option.cutecheck_case_timeout:g}")
    out = OTHER_FOLDER if FOLDER in Path(option.cutecheck_out or "").parts else FOLDER
    words += [f"--junitxml={out}/pytest.xml"] if config.getoption("xmlpath", None) else []
    return [*words, f"--out={out}"]


def rerun_command(config: pytest.Config, options: list[str], nodeid: str) -> str:
    file, separator, name = nodeid.partition("::")
    if config.rootpath != SUITE_ROOT:  # the suite's ids hold in any folder
        file = os.path.relpath(config.rootpath / file, config.invocation_params.dir)
    # The id goes first, where no option can take it for its value.
    return shlex.join(["cutecheck", "run", f"{file}{separator}{name}", *options])
