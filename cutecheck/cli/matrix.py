"""`cutecheck matrix`."""

from pathlib import Path
from typing import Annotated

import typer

from cutecheck.cli.passed_on import TIMEOUT_HELP, BadIf, Prereleases, Settings, choose_job

DSL_HELP = (
    "Separated by commas: 4.6.3, 4.9.0+cu13, latest, installed, a wheel, or a folder with the DSL unpacked."
)


def matrix(
    context: typer.Context,
    dsl: Annotated[list[str], typer.Option(metavar="RELEASES", help=DSL_HELP)],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Gets report.html, and a folder of results for each release.")
    ] = Path("cutecheck-matrix"),
    bad_if: BadIf = None,
    timeout: Annotated[
        float | None, typer.Option(metavar="SECONDS", help=TIMEOUT_HELP.format("pytest-timeout"))
    ] = None,
    env: Settings = None,
    pre: Prereleases = False,
) -> None:
    """Run the suite, your own tests or a script on several DSL releases, and list what differs.

    Other arguments go to `cutecheck run`, unless the first is a script. Exit 1 if a test fails or the script
    is bad, if a release can't load what another can, or if a kernel of yours spills more or has fewer MMAs
    than on the release before it in the list. Otherwise exit 2 unless each release ran to the end and
    passed something.
    """
    from cutecheck.host.isolate import unwind_on_termination
    from cutecheck.releases.matrix import exit_code, of_their_code, run_matrix, table
    from cutecheck.releases.names import parse_list
    from cutecheck.releases.script import Script
    from cutecheck.releases.script_report import TABLE, conclude
    from cutecheck.run.outputs import claimed

    builds, (job, whose) = parse_list(dsl), choose_job(context.args, env, timeout, "--timeout", bad_if)
    unwind_on_termination()
    with claimed(out):
        (out / TABLE).unlink(missing_ok=True)
        columns = run_matrix(builds, job, whose, out, pre)
        if isinstance(job, Script):
            conclude(job, columns, out)
        else:
            print(
                "",
                *table(columns),
                *of_their_code(columns),
                f"The report is {out / 'report.html'}",
                sep="\n",
                flush=True,
            )
    raise typer.Exit(exit_code(columns))
