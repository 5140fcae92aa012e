"""What was noticed in the user's own code, each once, however many releases said it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from cutecheck.results.record import CodeWarning, Results
from cutecheck.results.words import one_line

TITLES = {"known_bug": "Known bugs of the DSL in your code", "deprecation": "Deprecated, in your code"}
MISSING = re.compile(
    r"(?:has no attribute|cannot import name|No module named|unexpected keyword argument)"
    r" '(?:[\w.]*\.)?(\w+)'"
)


@dataclass
class Row:
    warning: CodeWarning  # in the words of the last release that gave it
    releases: list[str] = field(default_factory=list)
    dropped_in: str = ""


def rows(runs: dict[str, Results]) -> list[Row]:
    ordered = sorted(runs, key=lambda name: list(map(int, re.findall(r"\d+", runs[name].environment.dsl))))
    found: dict[tuple[object, ...], Row] = {}
    for release in ordered:
        places = [(one.kind, one.file, one.line, one.entry) for one in runs[release].code_warnings]
        for index, (place, warning) in enumerate(zip(places, runs[release].code_warnings, strict=True)):
            # Releases reword their messages, and one line may use several names.
            row = found.setdefault((*place, places[:index].count(place)), Row(warning))
            row.warning = warning
            row.releases.append(release)
    for row in found.values():
        later = ordered[ordered.index(row.releases[-1]) + 1 :] if row.warning.kind == "deprecation" else []
        row.dropped_in = next((name for name in later if _lacks(runs[name], row.warning)), "")
    return sorted(found.values(), key=lambda row: (list(TITLES).index(row.warning.kind), row.warning))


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
            yield f"  {one_line(f'{warning.file}:{warning.line}: {entry}{warning.message}', 800)}"
            if warning.workaround:
                yield f"    workaround: {one_line(warning.workaround)}"
            if len(runs) > 1:
                gone = f"; gone in {row.dropped_in}" if row.dropped_in else ""
                yield f"    on {', '.join(row.releases)}{gone}"
