"""What `matrix`, `bisect` and `nightly` share: some options, and the arguments that go on to `run`."""

from collections.abc import Sequence
from typing import Annotated, Any

import typer

Settings = Annotated[
    list[str] | None,
    typer.Option(
        "--env",
        metavar="NAME=VALUE",
        help="Set a variable. {env} in the value is an empty folder of that build's own. Can be repeated.",
    ),
]
Prereleases = Annotated[bool, typer.Option("--pre", help="Let `latest` mean a prerelease.")]


def check_as_run(arguments: Sequence[str]) -> dict[str, Any]:
    """The values of `run`'s own options. What it would refuse is refused before anything is installed."""
    from cutecheck.cli.run import run
    from cutecheck.run import selection

    app = typer.Typer(add_completion=False)
    app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(run)
    context = typer.main.get_command(app).make_context("cutecheck run", list(arguments))
    selection.resolve(context.args)
    return context.params
