"""`cutecheck hunt`."""

import secrets
from pathlib import Path
from typing import Annotated

import typer

from cutecheck.base.errors import EXIT_WRONG, UnableError
from cutecheck.base.files import writable_folder, write_atomically
from cutecheck.base.paths import LEDGER, expose_suite
from cutecheck.hunt.rules import Rules
from cutecheck.hunt.session import SUBJECTS, Hunt
from cutecheck.hunt.summary import as_json, never_checked, progress, summary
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
) -> None:
    """Search random legal programs for bugs that the ledger does not have.

    Each finding is shrunk to a standalone script. Exit 1 if there is one.
    """
    if unknown := [name for name in subject or () if name not in SUBJECTS]:
        raise UnableError(f"there is no subject {unknown[0]!r}: choose from {', '.join(SUBJECTS)}")
    ledger = list(read_ledger([LEDGER, *(known or ())]).values())
    Rules(ledger)  # a rule that can't be read should cost no time
    expose_suite()
    seed = secrets.randbelow(10**9) if seed is None else seed
    session = Hunt(seed, seconds, writable_folder(out), subject or list(SUBJECTS), ledger)
    for name in subject or ():
        if name in session.not_run:
            raise UnableError(f"the subject {name} can't run: {session.not_run[name]}")
    release = f"DSL {session.release.version} (CUDA {session.release.cuda})"
    print(f"Hunting in {release} for {seconds} s on {session.cores} cores, with seed {seed}.", flush=True)
    try:
        session.run(lambda _: print(progress(session), flush=True))
    except KeyboardInterrupt:
        raise UnableError(f"interrupted, with {len(session.found)} new findings in {out}") from None
    finally:
        write_atomically(session.out / "hunt.json", as_json(session))
    print(f"\n{summary(session)}")
    if session.found:
        raise typer.Exit(EXIT_WRONG)
    for name, stream in session.streams.items():
        if stream.tally.refused.total() == stream.tally.tried.total():
            raise UnableError(
                f"the DSL refused every case of the subject {name}, so nothing was checked there"
            )
    for name, operation in never_checked(session):
        if name == "algebra":  # some operations take no run-time number, but each takes static ones
            raise UnableError(f"the DSL refused every static {operation}, so it was not checked")
