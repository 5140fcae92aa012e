"""`cutecheck run`."""

from pathlib import Path
from typing import Annotated

import typer

from cutecheck.base.errors import EXIT_UNABLE, UnableError
from cutecheck.base.paths import LEDGER, SUITE_ROOT
from cutecheck.host.gpu import machine
from cutecheck.host.isolate import unwind_on_termination
from cutecheck.results.record import Results, Selection
from cutecheck.results.verdict import Asked, judge, verdict
from cutecheck.run.limits import DEFAULT_TIMEOUT
from cutecheck.run.outputs import claimed
from cutecheck.run.runner import Run
from cutecheck.run.sanitizer import attach
from cutecheck.run.sanitizer.passes import run_sanitized
from cutecheck.run.selection import resolve
from cutecheck.run.supervisor.settings import HELP
from cutecheck.run.supervisor.target import adopt_target

SANITIZE_HELP = f"Run under these tools of compute-sanitizer: {','.join(attach.TOOLS)}."


def run(
    context: typer.Context,
    full: Annotated[bool, typer.Option("--full", help=HELP["full"])] = False,
    require_gpu: Annotated[bool, typer.Option("--require-gpu", help=HELP["require-gpu"])] = False,
    target: Annotated[str | None, typer.Option(metavar="ARCH", help=HELP["target"])] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help=HELP["out"])] = Path("cutecheck-results"),
    known: Annotated[list[Path] | None, typer.Option(metavar="DIR", help=HELP["known"])] = None,
    case_timeout: Annotated[
        float, typer.Option(metavar="SECONDS", help=HELP["case-timeout"])
    ] = DEFAULT_TIMEOUT,
    no_cache: Annotated[bool, typer.Option("--no-cache", help=HELP["no-cache"])] = False,
    sanitize: Annotated[str | None, typer.Option(metavar="TOOLS", help=SANITIZE_HELP)] = None,
    run_id: Annotated[str, typer.Option(hidden=True)] = "",  # from the command that started this one
) -> None:
    """Run the suite, or your own tests, in parallel. Any other arguments go to pytest."""
    tests, tools = resolve(context.args), [] if sanitize is None else attach.tools_named(sanitize)
    if not 0 < case_timeout < float("inf"):
        raise UnableError(f"--case-timeout takes a number of seconds above 0, not {case_timeout:g}")
    if known or tests.is_suite:  # to refuse a bad header before any test
        from cutecheck.ledger.entries import read_ledger

        read_ledger([LEDGER, *(known or [])])
    options = []
    if target is not None:
        options.append(
            f"--cutecheck-target={adopt_target(target, tests.is_suite, require_gpu or bool(tools))}"
        )
    if require_gpu and not tests.options.tx:
        machine().require()
    flags = {"full": full, "require-gpu": require_gpu, "no-cache": no_cache}
    options += [f"--cutecheck-{name}" for name, given in flags.items() if given]
    options += [f"--cutecheck-known={folder.resolve()}" for folder in known or []]
    if known and not tests.is_suite:
        options += ["-p", "cutecheck.plugin.own_bugs"]
    selection = Selection(context.args, full, tools, tests.project)
    job = Run(tests, selection, options, case_timeout, Asked(run_id) if run_id else Asked())
    if tests.is_suite and tests.paths and not Path.cwd().is_relative_to(SUITE_ROOT):
        print(f"cutecheck: running cutecheck's own suite, in {SUITE_ROOT}", flush=True)
    unwind_on_termination()
    with claimed(out) as folder:
        results = run_sanitized(job, folder) if tools else job.execute(folder)
    if results:
        _conclude(results, out)


def _conclude(results: Results, out: Path) -> None:
    if len(results.selection.sanitize) > 1:
        print(f"Under {', '.join(results.selection.sanitize)}: {verdict(results)}")
    print(f"The report is {out / 'report.html'}", flush=True)
    judged = judge(results)
    if judged.exit_code == EXIT_UNABLE:
        raise UnableError(judged.gap)
    raise typer.Exit(judged.exit_code)
