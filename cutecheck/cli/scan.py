"""`cutecheck scan`."""

import gc
import sys
from pathlib import Path
from typing import Annotated

import typer

from cutecheck.cli.matrix import DSL_HELP
from cutecheck.cli.passed_on import Prereleases


def scan(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Python files, or folders of them.")],
    dsl: Annotated[list[str], typer.Option(metavar="RELEASES", help=DSL_HELP)],
    json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    nearest: Annotated[
        bool, typer.Option(help="Find the nearest release that has a missing name, which installs others.")
    ] = True,
    pre: Prereleases = False,
) -> None:
    """List the DSL names and keyword arguments in your source that a release lacks or deprecates.

    Your code is read, and never imported. Exit 1 if a name is missing where nothing guards its use.
    Otherwise exit 2 if a file could not be read.
    """
    from cutecheck.host.isolate import unwind_on_termination
    from cutecheck.releases.index import resolve
    from cutecheck.releases.names import parse_list
    from cutecheck.releases.scan import report
    from cutecheck.releases.scan.sources import read_sources
    from cutecheck.results.words import one_line

    wanted = parse_list(dsl)
    unwind_on_termination()
    gc.set_threshold(200_000)  # or it searches each growing syntax tree again and again
    sources = read_sources(paths)
    found = report.scan(sources, list(dict.fromkeys(resolve(one, pre) for one in wanted)), nearest)
    print(report.as_json(found) if json else report.as_text(found), flush=True)
    complaints = [f"warning: {warning}" for warning in found.warnings]
    complaints += [f"can't read {file}: {reason}" for file, reason in sources.unread.items()]
    for complaint in complaints:
        print(f"cutecheck: {one_line(complaint, 800)}", file=sys.stderr)
    raise typer.Exit(found.exit_code)
