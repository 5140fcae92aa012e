"""`cutecheck compare`."""

from pathlib import Path
from typing import Annotated

import typer

from cutecheck.base.errors import EXIT_UNABLE, UnableError
from cutecheck.base.files import write_atomically


def compare(
    old: Annotated[Path, typer.Argument(metavar="OLD", help="A results.json, or the folder that holds it.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="The same, of the run to judge.")],
    markdown: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the comparison as Markdown too.")
    ] = None,
) -> None:
    """List what regressed, and what was fixed, between two results.

    Exit 1 for a new failure or load error, lost coverage, a new spill or a slower benchmark. Otherwise exit 2
    if either run is incomplete, has a load error or has no test that passed or failed, or if their
    targets differ.
    """
    from cutecheck.results import compare as comparing
    from cutecheck.results.record import load

    if markdown and markdown.exists() and (markdown.suffix == ".json" or not markdown.is_file()):
        raise UnableError(f"--markdown would replace {markdown}, which is not a Markdown file")
    comparison = comparing.compare(load(old), load(new))
    print(comparing.as_text(comparison))
    if markdown:
        write_atomically(markdown.resolve(), comparing.as_markdown(comparison))
    if comparison.exit_code == EXIT_UNABLE:
        raise UnableError(comparison.problems[0])
    raise typer.Exit(comparison.exit_code)
