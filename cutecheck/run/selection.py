"""Tell the suite's tests from the user's own, among pytest's arguments."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from cutecheck.base.errors import UnableError
from cutecheck.base.paths import SUITE_ROOT

# The options of pytest and xdist whose value may look like a path.
TAKE_A_VALUE = {
    *(
        "-k",
        "-m",
        "-n",
        "-p",
        "-o",
        "-c",
        "-r",
        "-W",
        "--tx",
        "--px",
        "--deselect",
        "--ignore",
        "--ignore-glob",
    ),
    *(
        "--rootdir",
        "--confcutdir",
        "--basetemp",
        "--junitxml",
        "--junit-xml",
        "--config-file",
        "--override-ini",
    ),
    *("--log-file", "--rsyncdir", "--rsyncignore", "--cov", "--tb", "--dist", "--capture", "--color"),
}
TAKE_NO_VALUE = {
    "--",
    "--quiet",
    "--verbose",
    "--exitfirst",
    "--co",
    "--collect-only",
    "--lf",
    "--ff",
    "--pdb",
}


@dataclass(frozen=True)
class Resolved:
    args: list[str]  # with the suite's paths made absolute
    paths: list[Path]
    is_suite: bool


def resolve(args: Sequence[str]) -> Resolved:
    """A path that exists here, outside the suite, is the user's. Any other is looked for in the suite."""
    if "--pyargs" in args:
        return Resolved(list(args), [], is_suite=False)
    resolved, ours, theirs = list(args), [], []
    for index, (before, argument) in enumerate(zip(["--", *args], args, strict=False)):
        if (
            argument.startswith(("-", "@"))
            or before in TAKE_A_VALUE
            or re.fullmatch(r"-[qvxsl]+[kmnpocrW]", before)
        ):
            continue
        name, separator, test = argument.partition("::")
        path = next((base.resolve() for base in (Path(name), SUITE_ROOT / name) if base.exists()), None)
        if path and (path == SUITE_ROOT or path.is_relative_to(SUITE_ROOT / "tests")):
            ours.append(path)
            resolved[index] = f"{SUITE_ROOT / 'tests' if path == SUITE_ROOT else path}{separator}{test}"
        elif Path(name).exists():
            theirs.append(Path(name))
        elif name.endswith(".py") or separator or not _may_take_a_value(before):
            raise UnableError(f"there is no test file or folder {name}, here or in the suite")
    if ours and theirs:
        raise UnableError(
            f"{theirs[0]} is your own, and can't share a run with the suite's tests: run each apart"
        )
    return Resolved(
        resolved if theirs else list(_with_ignored_paths(resolved)), ours or theirs, is_suite=not theirs
    )


def _with_ignored_paths(args: Sequence[str]) -> Iterator[str]:
    """pytest would look for what `--ignore` names in the user's folder, and so leave out nothing."""
    for before, argument in zip(["", *args], args, strict=False):
        option = "--ignore=" if argument.startswith("--ignore=") else ""
        ours = SUITE_ROOT / argument.removeprefix(option)
        yield f"{option}{ours}" if (option or before == "--ignore") and ours.exists() else argument


def _may_take_a_value(option: str) -> bool:
    """A plugin's option may, for all we know."""
    return option.startswith("--") and "=" not in option and option not in TAKE_NO_VALUE
