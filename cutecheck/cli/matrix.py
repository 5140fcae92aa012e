"""`cutecheck matrix`."""

from pathlib import Path
from typing import Annotated

import typer

from cutecheck.base.files import writable_folder
from cutecheck.cli.passed_on import Prereleases, Settings, check_as_run

DSL_HELP = (
    "Separated by commas: 4.6.3, 4.9.0+cu13, latest, installed, a wheel, or a folder with the DSL unpacked."
)


def matrix(
    context: typer.Context,
    dsl: Annotated[list[str], typer.Option(metavar="RELEASES", help=DSL_HELP)],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Gets report.html, and a folder of results for each release.")
    ] = Path("cutecheck-matrix"),
    env: Settings = None,
    pre: Prereleases = False,
) -> None:
    """Run the suite, or your own tests, on several DSL releases, and list the tests that differ.

    Other arguments go to `cutecheck run`. Exit 1 if a test fails, or if a release can't load what another
    can. Otherwise exit 2 if a release could not be run to the end, or ran no test.
    """
    from cutecheck.releases.job import Job
    from cutecheck.releases.matrix import exit_code, run_matrix, table
    from cutecheck.releases.names import parse_list
    from cutecheck.releases.sandbox import parse_settings, unwind_on_termination

    builds, job = parse_list(dsl), Job(context.args, parse_settings(env or []))
    check_as_run(job.arguments)
    writable_folder(out)
    unwind_on_termination()
    columns = run_matrix(builds, job, out, pre)
    print("", *table(columns), f"The report is {out / 'report.html'}", sep="\n", flush=True)
    raise typer.Exit(exit_code(columns))
