"""`cutecheck reduce`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from cutecheck.base.errors import UnableError
from cutecheck.base.files import writable_folder
from cutecheck.cli.passed_on import BadIf, Settings, in_the_ledger, script_job


def reduce(
    arguments: Annotated[list[str], typer.Argument(metavar="SCRIPT", help="A script and its arguments.")],
    output: Annotated[Path, typer.Option("-o", "--output", metavar="FILE", help="The script to write.")],
    bad_if: BadIf = None,
    dsl: Annotated[
        str, typer.Option(metavar="RELEASE", help="The one on which it fails, named as for `matrix`.")
    ] = "installed",
    good: Annotated[
        str | None, typer.Option(metavar="RELEASE", help="One on which it passes, as the result then must.")
    ] = None,
    seconds: Annotated[float, typer.Option(metavar="N", help="Stop shrinking after this long.")] = 300,
    timeout: Annotated[
        float, typer.Option(metavar="SECONDS", help="A run that takes longer is a hang.")
    ] = 60,
    keep: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Also write it there as a known bug, with the releases that have it."
        ),
    ] = None,
    title: Annotated[
        str | None, typer.Option(metavar="TEXT", help="For --keep: what goes wrong, in one line.")
    ] = None,
    env: Settings = None,
    force: Annotated[bool, typer.Option("--force", help="Replace files that exist.")] = False,
) -> None:
    """Shrink a script while it fails in the same way.

    Ctrl-C keeps the best so far. Exit 0 when the result is written, and 2 if the script does not fail, or
    fails only sometimes.
    """
    from cutecheck.host.isolate import unwind_on_termination
    from cutecheck.reduce.command import reduce_script
    from cutecheck.reduce.keep import entry_path, keep_entry
    from cutecheck.releases import index, names

    if not 0 < seconds < float("inf"):
        raise UnableError(f"--seconds takes a positive number, not {seconds:g}")
    if title is not None and not keep:
        raise UnableError("--title names the entry that --keep writes: give both")
    _check_python(Path(in_the_ledger(arguments[0])))
    script = script_job(arguments, env, timeout, bad_if)
    entry = entry_path(keep, output) if keep else None
    paths = [output, entry] if entry else [output]
    for path in paths:
        _check_free(path, script.path, force)
    for path in paths:
        writable_folder(path.parent)
    build = index.resolve(names.parse(dsl), prereleases=False)
    control = index.resolve(names.parse(good), prereleases=False) if good else None
    unwind_on_termination()
    reduced = reduce_script(script, build, control, output, seconds)
    if entry:
        keep_entry(reduced, entry, title)


def _check_python(path: Path) -> None:
    from cutecheck.releases.script import is_script

    if not path.is_file():
        raise UnableError(f"{path} is not a file")
    if path.suffix != ".py":
        raise UnableError(f"{path} is not a .py file, and only Python can be reduced")
    if not is_script(str(path), is_meant_as_one=True):
        raise UnableError(f"{path} calls nothing, like a file of tests: end it with the call that fails")


def _check_free(path: Path, script: Path, force: bool) -> None:
    real = Path(os.path.realpath(path.parent), path.name)  # `new/../bug.py` exists only once `new` is made
    if real.exists() and real.samefile(script):
        raise UnableError(f"{path} is the script itself, which is never changed: name another file")
    if real.exists() and not real.is_file():
        raise UnableError(f"{path} is not a file: name the script to write, such as small.py")
    if os.path.lexists(real) and not force:
        raise UnableError(f"{path} exists: name another file, or replace it with --force")
