"""`cutecheck bugs`."""

import importlib.metadata
import json
import signal
import sys
import tempfile
from pathlib import Path
from typing import Annotated

import typer
from packaging.version import InvalidVersion, Version

from cutecheck.base.errors import UnableError
from cutecheck.base.paths import LEDGER
from cutecheck.ledger import wording
from cutecheck.ledger.entries import Entry, read_ledger
from cutecheck.ledger.search import search
from cutecheck.ledger.table import RELEASES
from cutecheck.results.words import counted, printable

QUERY_HELP = "Words, a DSL name, an upstream number, or a pasted error; - reads it from standard input."
MOST_IN_FULL = 5
NO_HIT = 1  # as grep has it


def bugs(
    query: Annotated[list[str] | None, typer.Argument(metavar="[QUERY]", help=QUERY_HELP)] = None,
    dsl: Annotated[str | None, typer.Option(metavar="V", help="Only the bugs of this release.")] = None,
    known: Annotated[
        list[Path] | None, typer.Option(metavar="DIR", help="Add this folder's scripts. It may be repeated.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print every field of every hit.")] = False,
    report: Annotated[
        bool, typer.Option("--report", help="Print the bug of this name as an issue, in Markdown.")
    ] = False,
) -> None:
    """List the known bugs of a release, or look one up. Exit 0: a hit. Exit 1: none."""
    ledger = read_ledger([LEDGER, *(known or [])])
    if report:
        if as_json or dsl or len(query or []) != 1:
            raise UnableError("--report takes the name of one bug, and neither --json nor --dsl")
        _show([_issue(_unreported(ledger, "".join(query or [])))])
        return
    release = _installed() if dsl is None else _release_named(dsl)
    if not query and not release:
        raise UnableError("the DSL is not installed, so name a release with --dsl")
    matches = search(ledger.values(), _text_of(query), release) if query else list(ledger.values())
    hits = [entry for entry in matches if entry.is_in(release)] if dsl or not query else matches
    if as_json:
        _show([json.dumps([wording.as_json(entry, release) for entry in hits], indent=1)])
    elif hits:
        _show(_found(hits, release) if query else _listed(hits, release))
    else:
        others = (
            f" Other releases have {', '.join(x.name for x in matches[:3])}." if query and matches else ""
        )
        of = f" of DSL {release}" if dsl or not query else ""
        print(printable(f"No known bug{of} {'matches' if query else 'is listed'}.{others}"), file=sys.stderr)
    raise typer.Exit(0 if hits else NO_HIT)


def _installed() -> str:
    """By its metadata, since its import takes seconds."""
    try:
        return importlib.metadata.version("nvidia-cutlass-dsl")
    except importlib.metadata.PackageNotFoundError:
        return ""


def _release_named(text: str) -> str:
    try:
        return RELEASES[-1] if text == "latest" else str(Version(text))
    except InvalidVersion:
        raise UnableError(f"--dsl takes one release, such as {RELEASES[-1]}, not {text!r}") from None


def _text_of(query: list[str]) -> str:
    if query == ["-"]:
        pasted = sys.stdin.buffer.read() if sys.stdin else b""
        is_wide = pasted.startswith((b"\xff\xfe", b"\xfe\xff"))  # as PowerShell saves a log
        query = [pasted.decode("utf-16" if is_wide else "utf-8-sig", errors="replace")]
    if not (text := " ".join(query).strip()):
        raise UnableError("the query is empty")
    return text


def _found(hits: list[Entry], release: str) -> list[str]:
    lines = [line for entry in hits[:MOST_IN_FULL] for line in (*wording.as_lines(entry, release), "")]
    if rest := hits[MOST_IN_FULL:]:
        return [*lines, f"And {len(rest)} more:", *(f"{entry.name}: {entry.title}" for entry in rest)]
    return lines[:-1]


def _listed(hits: list[Entry], release: str) -> list[str]:
    lines = [line for entry in hits for line in (*wording.as_lines(entry, release), "")]
    lines.append(f"DSL {release} has {counted(len(hits), 'known bug')}.")
    if not Version(RELEASES[0]) <= Version(Version(release).base_version) <= Version(RELEASES[-1]):
        lines.append(f"That is a guess: the ranges were measured from {RELEASES[0]} to {RELEASES[-1]}.")
    return lines


def _show(lines: list[str]) -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # a reader such as `head` may leave early
    print(printable("\n".join(lines)))


def _unreported(ledger: dict[str, Entry], name: str) -> Entry:
    entry = ledger.get(Path(name).name.removesuffix(".py"))
    if not entry:
        near = ", ".join(hit.name for hit in search(ledger.values(), name.replace("_", " "))[:3])
        raise UnableError(f"no known bug is named {name!r}" + (f"; the nearest are {near}" if near else ""))
    if entry.upstream:
        raise UnableError(f"{entry.name} has been reported already: {entry.upstream}")
    if not entry.dsl:
        raise UnableError(f"no release has {entry.name}, so there is nothing to report")
    return entry


def _issue(entry: Entry) -> str:
    """What is sent should be what was seen, so the script runs where this release has the bug."""
    from cutecheck.plugin.scripts import run_script
    from cutecheck.results.report.summary import environment_line
    from cutecheck.run.environment import describe_in_a_child

    here, answer = describe_in_a_child(), ""
    if here.dsl and entry.affects(here.dsl, here.cuda):
        with tempfile.TemporaryDirectory(prefix="cutecheck-") as folder:
            ran = run_script(entry.path, Path(folder))
        if ran.is_its_own and ran.ending.status == 0:
            raise UnableError(
                f"{entry.name} no longer shows on DSL {here.dsl}: end its range in {entry.path}"
            )
        answer = ran.said if ran.is_its_own and ran.ending.status == 1 else ""
    machine = environment_line(here) if here.dsl else "No CuTe DSL"
    return wording.as_issue(entry, f"{machine}, Python {here.python}.", answer)
