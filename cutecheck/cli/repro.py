"""`cutecheck repro`."""

import os
import shlex
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from cutecheck.base.errors import UnableError
from cutecheck.base.files import write_atomically
from cutecheck.host.gpu import TARGET_VARIABLE, machine
from cutecheck.host.targets import choose_target
from cutecheck.ledger.entries import Entry

ISSUE_LIMIT = 65_536  # characters in the body of a GitHub issue
SECONDS_ON_ANOTHER_RELEASE = 600


def repro(
    test_id: Annotated[
        str, typer.Argument(metavar="TEST_ID", help="A test of the suite, as pytest prints it.")
    ],
    output: Annotated[Path, typer.Option("-o", "--output", metavar="FILE", help="The script to write.")],
    data: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Hold just this data or part, as the failure names it."),
    ] = None,
    known: Annotated[
        list[Path] | None, typer.Option(metavar="DIR", help="A folder that the run was given with --known.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace FILE if it exists.")] = False,
    dsl: Annotated[
        str | None, typer.Option(metavar="RELEASE", help="Write it for this release, named as for `matrix`.")
    ] = None,
    target: Annotated[
        str | None, typer.Option(metavar="ARCH", help="The target that the run was given with --target.")
    ] = None,
) -> None:
    """Write one test as a standalone script, for an upstream issue.

    The script exits 0 where the DSL is right, 1 where it is wrong, and 125 where it can't tell.
    """
    from cutecheck.export import script_for
    from cutecheck.export.finding import find_test

    if output.exists() and not output.is_file():
        raise UnableError(f"{output} is not a file: name the script itself, such as bug.py")
    if output.exists() and not force:
        raise UnableError(f"{output} exists: name another file, or replace it with --force")
    if target is not None and dsl is None:
        os.environ[TARGET_VARIABLE] = choose_target(target)
        machine.cache_clear()
    if dsl is not None:
        options = [f"--known={folder}" for folder in known or []]
        options += [f"--{name}={x}" for name, x in (("data", data), ("target", target)) if x is not None]
        return _write_on(dsl, [test_id, f"--output={output}", "--force", *options], output)
    tested = find_test(test_id, known or [])
    if isinstance(tested, Entry) and data is not None:
        raise UnableError(f"--data does not apply to {tested.name}, which is a script already")
    script = tested.path.read_text("utf-8-sig") if isinstance(tested, Entry) else script_for(tested, data)
    write_atomically(output.resolve(), script)
    print(f"Wrote {len(script.splitlines())} lines. Run them with: {shlex.join(['python', str(output)])}")
    if len(script) > ISSUE_LIMIT:
        smaller = " Without --data, it holds less." if data else ""
        print(f"At {len(script) // 1000} KB it is too long for the text of an issue, so attach it.{smaller}")


def _write_on(release: str, arguments: list[str], output: Path) -> None:
    """A script names the release that wrote it, and steps around that release's other bugs."""
    from cutecheck.releases import index, names
    from cutecheck.releases.job import Job, end_of
    from cutecheck.results.reasons import reason_in_output

    build = index.resolve(names.parse(release), prereleases=False)
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log")
        if Job().run_command(build, ["repro", *arguments], log, SECONDS_ON_ANOTHER_RELEASE):
            raise UnableError(f"{build} ended the process: {reason_in_output(end_of(log))}")
    run_it = shlex.join(["cutecheck", "matrix", "--dsl", str(build), str(output)])
    print(f"Wrote {output} for {build}. Run it with: {run_it}")
