"""A script on several releases: which failure is its symptom, and a row for each release."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from packaging.version import Version

from cutecheck.base.files import write_atomically
from cutecheck.base.paths import LEDGER
from cutecheck.ledger.diagnostics import suggestions
from cutecheck.ledger.entries import read_ledger
from cutecheck.releases.bisect import Trial, Verdict
from cutecheck.releases.job import LOG, tally
from cutecheck.releases.matrix import of_their_code
from cutecheck.releases.script import Script
from cutecheck.releases.symptoms import Kind, Seen
from cutecheck.results.record import Results
from cutecheck.results.report.differences import Columns
from cutecheck.results.report.page import render_matrix
from cutecheck.results.words import one_line

TABLE = "table.md"


@dataclass(frozen=True)
class Witness:
    """The run whose failure is taken as the symptom."""

    name: str  # of its release
    results: Results
    seen: Seen


@dataclass(frozen=True)
class ScriptReport:
    script: Script
    rows: dict[str, Trial]
    witness: Witness | None
    machine: str

    def lines(self) -> Iterator[str]:
        width = max(map(len, self.rows))
        yield from (f"{name:<{width}}  {row.verdict:<10}  {row.why}" for name, row in self.rows.items())
        if self.witness:
            yield from announcement(
                self.witness.seen, self.witness.name, self.witness.results.environment.dsl
            )
        elif all(row.verdict == Verdict.GOOD for row in self.rows.values()):
            yield f"It exits 0 on every release; {self.script.advice}."

    def markdown(self) -> str:
        command = _code(shlex.join([self.script.path.name, *self.script.arguments[1:]]))
        symptom = self.witness and self.witness.seen.symptom
        meaning = f" The symptom is {_code(symptom.text)}." if symptom else ""
        lines = [f"{command}{self.machine}.{meaning}", "", "| Release | Verdict | Reason |", "|---|---|---|"]
        for name, row in self.rows.items():
            cells = (
                _code(name),
                f"**{row.verdict}**" if row.verdict == Verdict.BAD else row.verdict,
                _code(row.why),
            )
            lines.append("| {} | {} | {} |".format(*(cell.replace("|", "\\|") for cell in cells)))
        return "\n".join(lines) + "\n"


def conclude(script: Script, columns: Columns, out: Path) -> None:
    """Print the table, and write it. Then see that the symptom is steady."""
    report = settle(script, columns)
    write_atomically(out / "report.html", render_matrix(columns, list(out.iterdir())))
    write_atomically(out / TABLE, report.markdown())
    files = (
        f"The table is {out / TABLE}, the report {out / 'report.html'}, and each log {out / 'RELEASE' / LOG}"
    )
    print("", *report.lines(), *of_their_code(columns), files, sep="\n", flush=True)
    if report.witness:
        script.check_steady(report.witness.results)


def settle(script: Script, columns: Columns) -> ScriptReport:
    """Every run's record gets the verdict that the report gives it."""
    runs = {name: run for name, run in columns.items() if isinstance(run, Results)}
    witness = _witness(
        [Witness(name, run, seen) for name, run in runs.items() if (seen := script.seen_in(run))]
    )
    rows = {}
    for name, run in columns.items():
        if isinstance(run, Results) and script.seen_in(run):
            rows[name] = script.settle(run, witness.seen.symptom if witness else None)
        else:
            rows[name] = Trial(Verdict.UNKNOWN, one_line(run if isinstance(run, str) else tally(run)))
    used = next((run.environment for run in runs.values() if run.environment.python), None)
    machine = f", with Python {used.python} and {one_line(', '.join(used.gpus)) or 'no GPU'}" if used else ""
    return ScriptReport(script, rows, witness, machine)


def announcement(seen: Seen, where: object, release: str) -> list[str]:
    """What was taken as the symptom, and the known bugs that it may be."""
    known = [] if seen.says_bug else suggestions(read_ledger([LEDGER]).values(), seen.output, release)
    return [
        f"The symptom, from {where}: {seen.symptom and seen.symptom.text}",
        *(one_line(x, 800) for x in known),
    ]


def _witness(runs: list[Witness]) -> Witness | None:
    """A crash or a hang before an error, which may be its fix; then the newest."""
    ranks, has_passed = {}, False
    runs = sorted(runs, key=lambda run: Version(run.results.environment.dsl))
    for place, run in enumerate(runs):
        symptom = run.seen.symptom
        has_passed |= run.seen.is_clean
        if symptom and (not symptom.lacks or (symptom.lacks == "name" and has_passed)):
            ranks[place] = (
                run.seen.says_bug,
                not symptom.lacks,
                symptom.kind in (Kind.SIGNAL, Kind.HANG),
                place,
            )
    return runs[max(ranks, key=ranks.__getitem__)] if ranks else None


def _code(text: str) -> str:
    """Nothing in a code span is markup, a mention or a link to an issue."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " * ("`" in text)
    return f"{fence}{padding}{one_line(text)}{padding}{fence}"
