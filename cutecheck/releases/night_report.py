"""A night as report.html and summary.md: both releases, each under its own name."""

import html
from pathlib import Path

from cutecheck.base.errors import EXIT_CLEAN
from cutecheck.base.files import write_atomically
from cutecheck.releases.finding import Finding
from cutecheck.releases.matrix import NOT_REACHED
from cutecheck.results.compare import as_markdown
from cutecheck.results.report.banner import Banner, of_matrix
from cutecheck.results.report.differences import Columns
from cutecheck.results.report.page import render_night
from cutecheck.results.words import one_line


def write_reports(findings: list[Finding], whose: str, *folders: Path) -> None:
    columns: Columns = {
        one.title: one.results or (one.verdict if one.is_settled else NOT_REACHED) for one in findings
    }
    comparisons = {one.title: one.comparison for one in findings if one.comparison}
    runs = [folders[0] / one.role for one in findings]  # in the night's own folder
    page = render_night(columns, _banner(findings, columns), comparisons, runs)
    summary = "\n".join([_verbatim(f"This night ran {whose}."), "", *map(_markdown, findings)])
    for folder in folders:
        write_atomically(folder / "report.html", page)
        write_atomically(folder / "summary.md", summary)


def _banner(findings: list[Finding], columns: Columns) -> Banner:
    lines = [f"{one.title}: {one.verdict}" for one in findings]
    if faulty := [one for one in findings if one.faults]:
        regressions = [one.comparison for one in faulty if one.comparison and one.comparison.regressed]
        if len(faulty) == 1:
            return Banner(regressions[0].verdict if regressions else "FAILED", lines, "bad")
        return Banner(f"{'REGRESSED' if regressions[1:] else 'FAILED'} on both releases", lines, "bad")
    if any(one.exit_code != EXIT_CLEAN for one in findings):
        return Banner("INCOMPLETE", lines, "bad")
    if any(one.results and one.results.count()["failed"] for one in findings):  # those were accepted
        return Banner("No new failure", lines, "partial")
    runs = of_matrix(columns)
    return Banner(runs.headline, [*lines, *runs.lines], runs.tone)


def _markdown(finding: Finding) -> str:
    details = as_markdown(finding.comparison) if finding.comparison else ""
    return f"# The {finding.role} release\n\n{_verbatim(f'{finding.title}: {finding.verdict}')}\n\n{details}"


def _verbatim(line: str) -> str:
    """In a `pre` block no Markdown is live."""
    return f"<pre>{html.escape(one_line(line, 1000), quote=False)}</pre>"
