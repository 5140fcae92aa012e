"""What `matrix`, `bisect` and `nightly` share: some options, and the arguments that go on to `run`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cutecheck.base.errors import UnableError
from cutecheck.base.paths import LEDGER

if TYPE_CHECKING:
    from cutecheck.releases.job import Job
    from cutecheck.releases.script import Script
    from cutecheck.run.selection import Resolved

TIMEOUT_HELP = "Seconds for a script (default: 600). With tests, it goes to {}. A time-out is a failure."

Settings = Annotated[
    list[str] | None,
    typer.Option(
        "--env",
        metavar="NAME=VALUE",
        help="Set a variable. {env} in the value is an empty folder of that build's own. Can be repeated.",
    ),
]
BadIf = Annotated[
    str | None,
    typer.Option(metavar="REGEX", help="A script is bad when its output matches, whatever its exit status."),
]
Prereleases = Annotated[bool, typer.Option("--pre", help="Let `latest` mean a prerelease.")]


def choose_job(
    arguments: list[str],
    env: list[str] | None,
    timeout: float | None,
    timeout_flag: str = "--case-timeout",
    bad_if: str | None = None,
) -> tuple["Job", str]:
    """A script, or tests for `run`, which gets the timeout by that flag; and what to call it."""
    from cutecheck.releases.job import Job
    from cutecheck.releases.project import whose
    from cutecheck.releases.sandbox import parse_settings
    from cutecheck.releases.script import is_script

    if arguments and is_script(in_the_ledger(arguments[0]), is_meant_as_one=bad_if is not None):
        return script_job(arguments, env, timeout, bad_if), arguments[0]
    if timeout_flag == "--case-timeout":  # to pytest-timeout, 0 means none
        _check_limit(timeout)
    settings = parse_settings(env or [])
    arguments = [*([] if timeout is None else [f"{timeout_flag}={timeout:g}"]), *arguments]
    tests = whose(check_as_run(arguments)[1])
    if bad_if is not None:
        raise UnableError("--bad-if reads the output of a script, and the first argument is not one")
    return Job(arguments, settings), tests


def script_job(
    arguments: list[str], env: list[str] | None, timeout: float | None, bad_if: str | None
) -> "Script":
    from cutecheck.releases.sandbox import parse_settings
    from cutecheck.releases.script import SECONDS, Script
    from cutecheck.releases.symptoms import parse_pattern

    _check_limit(timeout)
    words = [in_the_ledger(arguments[0]), *arguments[1:]]
    return Script(words, parse_settings(env or []), timeout or SECONDS, parse_pattern(bad_if))


def _check_limit(timeout: float | None) -> None:
    if timeout is not None and not 0 < timeout < float("inf"):
        raise UnableError(f"--timeout takes a positive number of seconds, not {timeout:g}")


def check_as_run(arguments: Sequence[str]) -> tuple[dict[str, Any], "Resolved"]:
    """`run`'s own options, and its tests. What it would refuse is refused before anything is installed."""
    from cutecheck.cli.run import run
    from cutecheck.releases.script import is_script
    from cutecheck.run import selection

    app = typer.Typer(add_completion=False)
    app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(run)
    context = typer.main.get_command(app).make_context("cutecheck run", list(arguments))
    tests = selection.resolve(context.args)
    if len(named := tests.options.file_or_dir) == 1 and is_script(named[0]):
        raise UnableError(f"{named[0]} is a script, not a file of tests: give it to matrix or bisect, first")
    return context.params, tests


def in_the_ledger(name: str) -> str:
    """An install keeps repro/ inside the package."""
    is_ours = Path(name).parent == Path(LEDGER.name) and not Path(name).exists()
    return str(LEDGER / Path(name).name) if is_ours else name
