"""`cutecheck bisect`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cutecheck.base.errors import UnableError
from cutecheck.base.paths import LEDGER
from cutecheck.cli.passed_on import Settings, check_as_run

if TYPE_CHECKING:
    from cutecheck.releases.bisect import Judge
    from cutecheck.releases.names import Indexed

SCRIPT_SECONDS = 600
TIMEOUT_HELP = (
    f"Seconds for the script (default: {SCRIPT_SECONDS}), or for each test. A time-out counts as bad."
)


def bisect(
    arguments: Annotated[
        list[str],
        typer.Argument(
            metavar="SCRIPT|TESTS", help="A script and its arguments, or what `cutecheck run` takes."
        ),
    ],
    good: Annotated[str, typer.Option(metavar="RELEASE", help="A release on which it passes.")],
    bad: Annotated[str, typer.Option(metavar="RELEASE", help="One on which it fails, older or newer.")],
    timeout: Annotated[float | None, typer.Option(metavar="SECONDS", help=TIMEOUT_HELP)] = None,
    env: Settings = None,
    pre: Annotated[
        bool, typer.Option("--pre", help="Try prereleases too, and let `latest` mean one.")
    ] = False,
) -> None:
    """Find the first DSL release on which a script or a test fails, or passes again.

    A script exits 0 for good, 125 if it can't tell, and anything else for bad. Exit 0 when one release
    is named, and 2 otherwise.
    """
    from cutecheck.releases.bisect import aloud, find_boundary
    from cutecheck.releases.sandbox import parse_settings, unwind_on_termination

    if timeout is not None and not 0 < timeout < float("inf"):
        raise UnableError(f"--timeout takes a positive number of seconds, not {timeout:g}")
    judge = choose_judge(arguments, parse_settings(env or []), timeout)
    ends = _end("--good", good, pre), _end("--bad", bad, pre)
    unwind_on_termination()
    print(find_boundary(*ends, aloud(judge), pre))


def choose_judge(arguments: list[str], settings: dict[str, str], timeout: float | None) -> "Judge":
    from cutecheck.releases.job import Job
    from cutecheck.releases.judges import PytestJudge, ScriptJudge, is_script

    first = Path(arguments[0])
    if not first.exists() and first.parent == Path(LEDGER.name):
        first = LEDGER / first.name  # an install keeps the ledger inside the package
    if is_script(str(first)):
        return ScriptJudge(first, arguments[1:], settings, timeout or SCRIPT_SECONDS)
    if any(argument.partition("=")[0] == "--out" for argument in arguments):
        raise UnableError("bisect keeps no results, so it takes no --out: use `cutecheck matrix` for those")
    arguments = [*([f"--case-timeout={timeout:g}"] if timeout else []), *arguments]
    check_as_run(arguments)
    return PytestJudge(Job(arguments, settings))


def _end(option: str, text: str, prereleases: bool) -> "Indexed":
    from cutecheck.releases import index, names

    build = index.resolve(names.parse(text), prereleases)
    if not isinstance(build, names.Indexed):
        raise UnableError(f"{option} takes a release on the index, such as 4.6.3 or latest, not {text}")
    return build
