"""Tell the suite's tests from the user's own, among pytest's arguments."""

import argparse
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pytest

from cutecheck.base.errors import UnableError
from cutecheck.base.paths import SUITE_ROOT
from cutecheck.run import internals


@dataclass(frozen=True)
class Resolved:
    args: list[str]  # with the suite's paths made absolute
    options: argparse.Namespace  # as pytest reads them
    paths: list[Path]
    is_suite: bool

    @property
    def project(self) -> str:
        """The folder of the user's tests, until pytest has found their rootdir. Empty for the suite."""
        paths = [path.resolve() for path in self.paths] or [Path.cwd()]
        return "" if self.is_suite else os.path.relpath(os.path.commonpath(paths))


def resolve(args: Sequence[str]) -> Resolved:
    """A path that exists here, outside the suite, is the user's. Any other is looked for in the suite."""
    parsed = _parse(args)
    if parsed.options.pyargs:
        return Resolved(list(args), parsed.options, [], is_suite=False)
    resolved, ours, theirs = list(args), [], {}
    # What follows an option of some plugin may be its value, for all we know.
    doubtful = {place + 1 for place in parsed.unknown if "=" not in args[place]}
    for place in parsed.operands:
        name, separator, test = args[place].partition("::")
        if path := _in_the_suite(name):
            ours.append(path)
            resolved[place] = f"{path}{separator}{test}"
        elif Path(name).exists():
            theirs[place] = Path(name)
        elif name.endswith(".py") or separator or place not in doubtful:
            raise UnableError(f"there is no test file or folder {name}, here or in the suite")
    if theirs and not ours:
        return Resolved(resolved, parsed.options, list(theirs.values()), is_suite=False)
    if own := [path for place, path in theirs.items() if place not in doubtful]:
        raise UnableError(
            f"{own[0]} is your own, and can't share a run with the suite's tests: run each apart"
        )
    # pytest would look for what `--ignore` names in the user's folder, and so leave out nothing.
    ignored = [f"--ignore={SUITE_ROOT / name}" for name in parsed.options.ignore or []]
    return Resolved([*ignored, *resolved], parsed.options, ours, is_suite=True)


def _parse(args: Sequence[str]) -> internals.Parsed:
    try:
        return internals.parse(args)
    except pytest.UsageError as error:
        raise UnableError(str(error).rpartition("error: ")[2].strip().splitlines()[0]) from None


def _in_the_suite(name: str) -> Path | None:
    tests = SUITE_ROOT / "tests"
    path = next((place.resolve() for place in (Path(name), SUITE_ROOT / name) if place.exists()), None)
    return tests if path == SUITE_ROOT else path if path and path.is_relative_to(tests) else None
