"""The command line. Each command is the function of its name in the module of its name."""

import functools
import importlib
import io
import os
import sys
import traceback
from collections.abc import Callable
from typing import Annotated

import typer

from cutecheck import __version__
from cutecheck.base.errors import EXIT_UNABLE, UnableError
from cutecheck.host.gpu import TARGET_VARIABLE
from cutecheck.host.tuning import collect_garbage_seldom

COMMANDS = (
    "run",
    "show",
    "bench",
    "matrix",
    "bisect",
    "reduce",
    "compare",
    "nightly",
    "repro",
    "hunt",
    "scan",
    "environments",
    "bugs",
)
PASS_ARGUMENTS_ON = ("run", "matrix", "bisect", "reduce", "nightly")  # to pytest, or to a script


def main() -> None:
    collect_garbage_seldom()
    if isinstance(sys.stdout, io.TextIOWrapper):  # a test's words may be more than the locale can spell
        sys.stdout.reconfigure(errors="backslashreplace")
    # Left in a shell, one would skip every test that needs a GPU, and the other would drop their asserts.
    for leftover in (TARGET_VARIABLE, "PYTHONOPTIMIZE"):
        os.environ.pop(leftover, None)
    try:
        _app()(prog_name="cutecheck")
    except (UnableError, OSError) as error:
        print(f"cutecheck: {error}", file=sys.stderr)
        sys.exit(EXIT_UNABLE)
    except Exception as error:  # Python would exit 1, which says that the DSL is wrong
        traceback.print_exc()
        print(f"cutecheck: broke down with {type(error).__name__}", file=sys.stderr)
        sys.exit(EXIT_UNABLE)


def _app() -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["--help"]},
    )
    app.callback()(_overview)
    # Importing only the command that was asked for keeps the others' libraries out of its start-up.
    for name in [name for name in COMMANDS if name in sys.argv[1:2]] or COMMANDS:
        command = getattr(importlib.import_module(f"cutecheck.cli.{name}"), name)
        passes_on = name in PASS_ARGUMENTS_ON
        # An operand of `show` may be -1, so it refuses unknown options itself.
        settings = {"allow_extra_args": passes_on, "ignore_unknown_options": passes_on or name == "show"}
        app.command(name, context_settings=settings)(_never_aborted(command))
    return app


def _never_aborted(command: Callable[..., None]) -> Callable[..., None]:
    """Typer would answer these with exit 1."""

    @functools.wraps(command)
    def guarded(*args: object, **options: object) -> None:
        try:
            command(*args, **options)
        except (BrokenPipeError, EOFError) as error:
            raise UnableError(f"a pipe was closed before the command had finished: {error}") from error

    return guarded


def _print_version(asked: bool) -> None:
    if asked:
        print(f"cutecheck {__version__}")
        raise typer.Exit


def _overview(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Check a CuTe DSL release against the hardware manual, lane by lane.

    Exit 0: nothing new is wrong. Exit 1: something is. Any other: the command could not do its job.
    """
