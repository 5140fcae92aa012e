"""`cutecheck bisect`."""

import tempfile
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cutecheck.base.errors import UnableError
from cutecheck.base.files import writable_folder
from cutecheck.base.paths import cache_home
from cutecheck.cli.passed_on import TIMEOUT_HELP, BadIf, Settings, choose_job

if TYPE_CHECKING:
    from cutecheck.releases.names import Indexed


def bisect(
    arguments: Annotated[
        list[str],
        typer.Argument(
            metavar="SCRIPT|TESTS", help="A script and its arguments, or what `cutecheck run` takes."
        ),
    ],
    good: Annotated[str, typer.Option(metavar="RELEASE", help="A release on which it passes.")],
    bad: Annotated[str, typer.Option(metavar="RELEASE", help="One on which it fails, older or newer.")],
    bad_if: BadIf = None,
    timeout: Annotated[
        float | None, typer.Option(metavar="SECONDS", help=TIMEOUT_HELP.format("--case-timeout"))
    ] = None,
    env: Settings = None,
    pre: Annotated[
        bool, typer.Option("--pre", help="Try prereleases too, and let `latest` mean one.")
    ] = False,
) -> None:
    """Find the first DSL release on which a script or a test fails, or passes again.

    A script is good where it exits 0, and bad where it fails as on the bad end. Any other failure can't
    tell. If both ends pass, a release is bad where a kernel of yours spills more, or has fewer MMAs, than on
    the good end. Exit 0 when one release is named, and 2 otherwise.
    """
    from cutecheck.host.isolate import unwind_on_termination
    from cutecheck.releases.bisect import aloud, find_boundary
    from cutecheck.releases.judges import JobJudge, ScriptJudge
    from cutecheck.releases.script import Script
    from cutecheck.releases.spills import KernelJudge

    job, whose = choose_job(arguments, env, timeout, bad_if=bad_if)
    if not isinstance(job, Script) and any(word.partition("=")[0] == "--out" for word in arguments):
        raise UnableError("bisect takes no --out: it names the folder that has each release's results")
    ends = _end("--good", good, pre), _end("--bad", bad, pre)
    today = f"{datetime.now(UTC):%Y-%m-%d}-"
    logs = Path(tempfile.mkdtemp(prefix=today, dir=writable_folder(cache_home() / "bisect")))
    print(f"Running {whose}. Each release's log is kept in {logs}", flush=True)
    unwind_on_termination()
    judge = (
        ScriptJudge(job=job, logs=logs, good=ends[0], bad=ends[1])
        if isinstance(job, Script)
        else JobJudge(job, logs)
    )
    print(find_boundary(*ends, aloud(KernelJudge(judge, logs, *ends)), pre))


def _end(option: str, text: str, prereleases: bool) -> "Indexed":
    from cutecheck.releases import index, names

    build = index.resolve(names.parse(text), prereleases)
    if not isinstance(build, names.Indexed):
        raise UnableError(f"{option} takes a release on the index, such as 4.6.3 or latest, not {text}")
    return build
