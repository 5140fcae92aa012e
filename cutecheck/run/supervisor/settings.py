"""The options of a run, and the folder that its processes share."""

import argparse
import math
import shutil
import tempfile
from pathlib import Path
from typing import Any

import pytest

from cutecheck.run.limits import DEFAULT_TIMEOUT

HELP = {
    "full": "Run every variant, not a sample.",
    "require-gpu": "Refuse to start without a GPU of sm_80 or later.",
    "target": "Test as on a card of this architecture, such as sm_100a. Only a later card can launch for it.",
    "out": "Write results.json, junit.xml and report.html in this folder.",
    "known": "Add this folder's scripts to the known bugs. It may be repeated.",
    "case-timeout": "End a test that takes longer than this many seconds.",
    "no-cache": "Neither read nor write the kernel cache. Your own tests get empty caches.",
}
SCRATCH = pytest.StashKey[Path]()


def add_options(parser: pytest.Parser, prefix: str) -> None:
    group = parser.getgroup("cutecheck")
    kinds: dict[str, dict[str, Any]] = {
        "target": {"metavar": "ARCH"},
        "out": {"metavar": "DIR"},
        "known": {"metavar": "DIR", "action": "append", "default": []},
        "case-timeout": {"metavar": "SECONDS", "type": positive_seconds, "default": DEFAULT_TIMEOUT},
    }
    # These are how `cutecheck run` and a rerun speak to the plugin.
    internal = ("selection", "sanitize", "alone", "run-id") if prefix else ()
    # A project that opts in may have a --target of its own, so the suite's conftest adds that one.
    for name in (*(name for name in HELP if prefix or name != "target"), *internal):
        kind = kinds.get(name) or ({} if name in internal else {"action": "store_true"})
        text = argparse.SUPPRESS if prefix else HELP[name]
        group.addoption(f"--{prefix}{name}", dest=f"cutecheck_{name.replace('-', '_')}", help=text, **kind)


def positive_seconds(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"it takes a number of seconds above 0, not {text}")
    return float(text)


def is_worker(config: pytest.Config) -> bool:
    return hasattr(config, "workerinput")


def has_xdist(config: pytest.Config) -> bool:
    """The plugin's name depends on how it was loaded."""
    return hasattr(config.option, "numprocesses")


def runs_tests(options: argparse.Namespace) -> bool:
    listings = (
        "collectonly",
        "setuponly",
        "setupplan",
        "showfixtures",
        "show_fixtures_per_test",
        "markers",
        "help",
    )
    return not any(getattr(options, name, False) for name in (*listings, "cacheshow", "version"))


def scratch(config: pytest.Config) -> Path:
    """A folder that lasts as long as the run. Workers on the controller's machine share the controller's."""
    if SCRATCH not in config.stash:
        shared = getattr(config, "workerinput", {}).get("cutecheck_scratch")
        config.stash[SCRATCH] = folder = Path(shared or tempfile.mkdtemp(prefix="cutecheck-"))
        if not shared:
            config.add_cleanup(lambda: shutil.rmtree(folder, ignore_errors=True))
    return config.stash[SCRATCH]
