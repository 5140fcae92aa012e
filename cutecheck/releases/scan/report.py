"""Scanning for several releases, and saying what came of it."""

import json
from dataclasses import dataclass, field

from packaging.version import InvalidVersion, Version

from cutecheck.base.errors import EXIT_CLEAN, EXIT_UNABLE, EXIT_WRONG, UnableError
from cutecheck.releases.names import DEFAULT_CUDA, Build, Indexed
from cutecheck.releases.scan.answers import ask
from cutecheck.releases.scan.findings import Finding, findings
from cutecheck.releases.scan.nearest import find_nearest
from cutecheck.releases.scan.sources import Sources
from cutecheck.results.words import counted, one_line, printable

HEADINGS = {"missing": "missing", "deprecated": "deprecated", "unchecked": "not checked"}


@dataclass
class Scanned:
    build: Build
    version: str
    findings: list[Finding]
    has_searched: bool = False  # for the nearest releases, to the end


@dataclass
class Report:
    sources: Sources
    releases: list[Scanned]
    warnings: list[str] = field(default_factory=list)

    @property
    def exit_code(self) -> int:
        if any(finding.breaks for release in self.releases for finding in release.findings):
            return EXIT_WRONG
        return EXIT_UNABLE if self.sources.unread else EXIT_CLEAN


def scan(sources: Sources, builds: list[Build], with_nearest: bool) -> Report:
    report = Report(sources, [])
    for build in builds:
        version, answers = ask(build, sources.names)
        report.releases.append(Scanned(build, version, findings(sources, answers)))
    named = [build.version for build in builds if isinstance(build, Indexed)]
    for release in report.releases if with_nearest else []:
        cuda = release.build.cuda if isinstance(release.build, Indexed) else DEFAULT_CUDA
        missing = [finding for finding in release.findings if finding.state == "missing"]
        try:
            find_nearest(Indexed(Version(release.version), cuda), missing, named)
            release.has_searched = True
        except (UnableError, InvalidVersion) as error:
            report.warnings.append(f"the search for the nearest release to {release.build} stopped: {error}")
    return report


def as_text(report: Report) -> str:
    lines = []
    for release in report.releases:
        lines += _finding_lines(release)
    sources = report.sources
    names = {str(name) for use in sources.uses for name, _ in use.meanings}
    files = counted(len(set(sources.files) - set(sources.unread)), "file")
    unread = f", and could not read {len(sources.unread):,}" if sources.unread else ""
    lines.append(f"Read {files} with {counted(len(names), 'DSL name')}{unread}.")
    lines += [f"{release.build}: {_tally(release.findings)}" for release in report.releases]
    return printable("\n".join(lines))


def as_json(report: Report) -> str:
    releases = [
        {"dsl": str(x.build), "version": x.version, "findings": list(map(_as_plain, x.findings))}
        for x in report.releases
    ]
    unread = [{"file": str(file), "reason": reason} for file, reason in report.sources.unread.items()]
    whole = {"files": len(report.sources.files), "unread": unread, "releases": releases}
    return json.dumps(whole | {"warnings": report.warnings}, indent=1)


def _finding_lines(release: Scanned) -> list[str]:
    lines = []
    for finding in release.findings:
        remarks = [one_line(finding.detail)]
        if finding.nearest:
            remarks.append(f"the nearest release that has it is {finding.nearest}")
        elif finding.state == "missing" and release.has_searched:
            remarks.append("no supported release has it")
        heading = f"{release.build}: {HEADINGS[finding.state]}: {finding.name}"
        lines.append("; ".join(filter(None, [heading, *remarks])))
        for place in sorted(finding.places):
            lines.append(f"  {place.file}:{place.line}" + f" (guarded by {place.guard})" * bool(place.guard))
    return lines


def _tally(found: list[Finding]) -> str:
    breaking = sum(finding.breaks for finding in found)
    states = [finding.state for finding in found if not finding.breaks]
    words = HEADINGS | {"missing": "missing only where guarded"}
    others = [f"{states.count(state):,} {word}" for state, word in words.items() if state in states]
    first = f"{breaking:,} missing" if breaking else "" if "missing" in states else "nothing missing"
    return ", ".join(filter(None, [first, *others]))


def _as_plain(finding: Finding) -> dict[str, object]:
    return {
        "name": ".".join(finding.name.parts),
        "keyword": finding.name.keyword or None,
        "state": finding.state,
        "detail": finding.detail,
        "nearest": finding.nearest or None,
        "uses": [
            {"file": str(x.file), "line": x.line, "guard": x.guard or None} for x in sorted(finding.places)
        ],
    }
