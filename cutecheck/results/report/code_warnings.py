"""What was noticed in the user's own code, each once, however many releases said it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from cutecheck.results.record import CodeWarning, Results
from cutecheck.results.words import one_line

MOST_PLACES = 10
TITLES = {"known_bug": "Known bugs of the DSL in your code", "deprecation": "Deprecated, in your code"}
MISSING = re.compile(
    r"(?:has no attribute|cannot import name|No module named|unexpected keyword argument)"
    r" '(?:[\w.]*\.)?(\w+)'"
)


@dataclass
class Row:
    warning: CodeWarning  # in the words of the last release that gave it
    places: dict[tuple[str, int], CodeWarning] = field(default_factory=dict)  # by file and line
    releases: dict[str, None] = field(default_factory=dict)
    dropped_in: str = ""


def rows(runs: dict[str, Results]) -> list[Row]:
    ordered = sorted(runs, key=lambda name: list(map(int, re.findall(r"\d+", runs[name].environment.dsl))))
    found: dict[tuple[str, ...], Row] = {}
    for release in ordered:
        for warning in runs[release].code_warnings:
            row = found.setdefault((warning.kind, warning.entry, _subject(warning)), Row(warning))
            row.warning = row.places[warning.file, warning.line] = warning
            row.releases[release] = None
    for row in found.values():
        row.places = dict(sorted(row.places.items()))
        if row.warning.kind == "deprecation":
            later = ordered[ordered.index(list(row.releases)[-1]) + 1 :]
            lacking = (name for name in later for use in row.places.values() if _lacks(runs[name], use))
            row.dropped_in = next(lacking, "")
    return sorted(found.values(), key=lambda row: (list(TITLES).index(row.warning.kind), min(row.places)))


def _subject(warning: CodeWarning) -> str:
    """Releases reword their advice."""
    subject = re.split(r" (?:is|are|has been) deprecated", warning.message)[0]
    return subject if warning.kind == "deprecation" else warning.message


def _lacks(run: Results, warning: CodeWarning) -> bool:
    """Whether the run failed, in that file, for want of a name that the deprecated line uses."""
    names = set(re.findall(r"\w+", warning.source))
    failures = [(test.reason, test.message) for test in run.tests if test.outcome == "failed"]
    failures += [(error.reason, error.message) for error in run.errors]
    return any(
        names.intersection(MISSING.findall(reason)) and warning.file.rpartition("/")[2] in message
        for reason, message in failures
    )


def lines(runs: dict[str, Results]) -> Iterator[str]:
    listed = rows(runs)
    for kind, title in TITLES.items():
        if of_kind := [row for row in listed if row.warning.kind == kind]:
            yield f"{title}:"
        for row in of_kind:
            warning = row.warning
            entry = f"{warning.entry}: " if warning.entry else ""
            yield f"  {one_line(entry + warning.message, 800)}"
            yield from (f"    at {one_line(file)}:{line}" for file, line in list(row.places)[:MOST_PLACES])
            if len(row.places) > MOST_PLACES:
                yield f"    and {len(row.places) - MOST_PLACES:,} more, in the report"
            if warning.workaround:
                yield f"    workaround: {one_line(warning.workaround)}"
            if len(runs) > 1:
                gone = f"; gone in {row.dropped_in}" if row.dropped_in else ""
                yield f"    seen on {', '.join(row.releases)}{gone}"
