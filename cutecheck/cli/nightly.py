"""`cutecheck nightly`."""

from pathlib import Path
from typing import Annotated

import typer

from cutecheck.base.errors import UnableError
from cutecheck.cli.passed_on import Prereleases, Settings, check_as_run

NEWEST_HELP = "The release to try. By default it is `latest`, in the pinned release's CUDA build."


def nightly(
    context: typer.Context,
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Keeps the baseline, and every night's results.")
    ] = Path("cutecheck-nightly"),
    pinned: Annotated[
        str, typer.Option(metavar="RELEASE", help="The release that you use, named as for `matrix --dsl`.")
    ] = "installed",
    newest: Annotated[str | None, typer.Option(metavar="RELEASE", help=NEWEST_HELP)] = None,
    pre: Prereleases = False,
    env: Settings = None,
    hunt: Annotated[
        int, typer.Option(metavar="SECONDS", min=0, help="Also hunt for new bugs in the newest release.")
    ] = 0,
    bench: Annotated[
        bool, typer.Option("--bench", help="Also run all that it can of the benchmark.")
    ] = False,
    accept: Annotated[
        bool, typer.Option("--accept", help="Run nothing, and make the last night the baseline.")
    ] = False,
) -> None:
    """Run everything on the pinned and the newest DSL release, and compare with the last good night.

    Other arguments go to `cutecheck run --full`. The baseline moves only after a clean, complete night.
    """
    from cutecheck.host.isolate import unwind_on_termination
    from cutecheck.releases.baseline import open_archive
    from cutecheck.releases.job import Job
    from cutecheck.releases.names import parse
    from cutecheck.releases.nightly import Plan, run_night
    from cutecheck.releases.project import whose
    from cutecheck.releases.sandbox import parse_settings

    if accept:
        return _accept_last_night(out)
    job = Job(["--full", *context.args], parse_settings(env or []))
    options, tests = check_as_run(job.arguments)
    # Nobody reads a clean night's output, and cron starts in the home folder.
    if Path("tests") in map(Path, tests.options.file_or_dir) and not Path("tests").exists():
        raise UnableError(
            f"{Path.cwd()} has no folder tests: cd to your project, or leave it out for the suite"
        )
    releases = parse(pinned), None if newest is None else parse(newest)
    plan = Plan(job, whose(tests), *releases, pre, bench, hunt, options["known"] or [])
    unwind_on_termination()
    with open_archive(out) as archive:
        raise typer.Exit(run_night(plan, archive))


def _accept_last_night(out: Path) -> None:
    from cutecheck.releases.baseline import open_archive

    if not out.is_dir():
        raise UnableError(f"{out} holds no night to accept")
    with open_archive(out) as archive:
        night = archive.last_night()
        archive.accept(night)
    print(f"The baseline is now the night {night.name}.")
