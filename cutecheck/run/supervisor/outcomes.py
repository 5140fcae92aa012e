"""Read pytest's reports."""

import re
from typing import Any

import pytest

from cutecheck.results.reasons import first_line, reason_for
from cutecheck.results.record import LoadError, Picture, TestResult, from_json
from cutecheck.results.words import COLOUR_CODE

MOST_CHARACTERS = 20_000


def absorb(test: TestResult, report: pytest.TestReport, facts: dict[str, Any]) -> None:
    """Add one phase's report. The first failure stands, whatever follows it."""
    test.seconds = round(test.seconds + report.duration, 4)
    for name, value in facts.items():
        setattr(test, name, from_json(Picture, value) if name == "picture" else value)
    if test.outcome == "failed":
        return
    if report.failed:
        text = COLOUR_CODE.sub("", str(report.longrepr)).strip()  # longreprtext begins with the worker's name
        crash = getattr(report.longrepr, "reprcrash", None)
        stderr = f"Captured stderr:\n{COLOUR_CODE.sub('', report.capstderr)}\n" if report.capstderr else ""
        test.outcome, test.reason = "failed", reason_for(crash.message if crash else text, f"{stderr}{text}")
        test.message, test.known_bug = _shortened(stderr + text), ""
    elif report.skipped and hasattr(report, "wasxfail") and "[NOTRUN]" not in report.wasxfail:
        test.outcome, test.reason = "known_bug", first_line(report.wasxfail.removeprefix("reason: "))
    elif report.skipped and not hasattr(report, "context"):  # a skipped subtest is not a skipped test
        test.outcome, test.reason = "not_run", skip_reason(report)


def skip_reason(report: pytest.TestReport | pytest.CollectReport) -> str:
    reason = (
        report.longrepr[2] if isinstance(report.longrepr, tuple | list) else getattr(report, "wasxfail", "")
    )
    return first_line(reason.removeprefix("Skipped: "))


def load_error(where: str, text: str) -> LoadError:
    """Its reason is the last exception of the traceback, as pytest or Python prints one."""
    text = re.sub(r"^INTERNALERROR> ?", "", COLOUR_CODE.sub("", text), flags=re.MULTILINE)
    raised = re.findall(
        r"^(?:E +)*([\w.]*(?:Error|Exception|Exit|Warning)\b(?::\s*.*)?)$", text, re.MULTILINE
    )
    marked = re.findall(r"^E +(\S.*)", text, re.MULTILINE)
    reason = re.sub(r"\nE ", "\n", raised[-1]) if raised else marked[0] if marked else text
    return LoadError(where or "collection", reason_for(reason, text), _shortened(text))


def _shortened(text: str) -> str:
    half = MOST_CHARACTERS // 2
    return text if len(text) <= MOST_CHARACTERS else f"{text[:half]}\n[...]\n{text[-half:]}"
