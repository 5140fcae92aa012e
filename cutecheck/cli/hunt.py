"""`cutecheck hunt`."""

import secrets
from pathlib import Path
from typing import Annotated

import typer

from cutecheck.base.errors import EXIT_WRONG, UnableError
from cutecheck.base.files import writable_folder
from cutecheck.base.paths import LEDGER, expose_suite
from cutecheck.hunt.rules import Rules
from cutecheck.hunt.subjects import SUBJECTS
from cutecheck.ledger.entries import read_ledger


def hunt(
    seed: Annotated[
        int | None,
        typer.Option(metavar="N", help="The same seed tries the same cases. By default, a new one."),
    ] = None,
    seconds: Annotated[int, typer.Option(metavar="N", min=1, help="How long to hunt.")] = 60,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the scripts and hunt.json go.")] = Path(
        "cutecheck-results/hunt"
    ),
    known: Annotated[
        list[Path] | None, typer.Option(metavar="DIR", help="Another folder of known bugs. May be repeated.")
    ] = None,
    subject: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help=f"Only this one, of {', '.join(SUBJECTS)}. May be repeated."),
    ] = None,
    against: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="An earlier hunt.json. An operation that refuses more is a finding."
        ),
    ] = None,
) -> None:
    """Search random legal programs for bugs that are not known yet.

    Each finding is shrunk to a standalone script. Exit 1 if there is one.
    """
    if unknown := [name for name in subject or () if name not in SUBJECTS]:
        raise UnableError(f"there is no subject {unknown[0]!r}: choose from {', '.join(SUBJECTS)}")
    ledger = list(read_ledger([LEDGER, *(known or ())]).values())
    Rules(ledger)  # a rule that can't be read should cost no time
    expose_suite()
    seed = secrets.randbelow(10**9) if seed is None else seed
    from cutecheck.hunt.command import run_hunt  # which --help does not wait for

    if run_hunt(seed, seconds, writable_folder(out), subject or [], ledger, against):
        raise typer.Exit(EXIT_WRONG)
