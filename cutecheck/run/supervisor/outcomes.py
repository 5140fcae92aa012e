"""Read pytest's reports."""

import linecache
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pytest

from cutecheck.base.paths import PACKAGE
from cutecheck.results.decoding import from_json
from cutecheck.results.reasons import first_line, reason_for
from cutecheck.results.record import LoadError, Picture, TestResult
from cutecheck.results.words import COLOUR_CODE

MOST_CHARACTERS = 20_000
# As Python prints one, and as pytest does.
FRAME = re.compile(r'File "([^"\n\0]+)", line (\d+)|^([^\s\0][^:\n\0]*\.py):(\d+): ', re.MULTILINE)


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
    elif report.skipped and not _is_of_subtest(report):
        test.outcome, test.reason = "not_run", skip_reason(report)


def settles_test(report: pytest.TestReport) -> bool:
    """A subtest that passed does not, nor does an outcome of a plugin's own, such as `rerun`."""
    has_ended = report.skipped or (report.passed and report.when == "call")
    return report.failed or (has_ended and not _is_of_subtest(report))


def _is_of_subtest(report: pytest.TestReport) -> bool:
    return hasattr(report, "context")


def skip_reason(report: pytest.TestReport | pytest.CollectReport) -> str:
    reason = (
        report.longrepr[2] if isinstance(report.longrepr, tuple | list) else getattr(report, "wasxfail", "")
    )
    return first_line(reason.removeprefix("Skipped: "))


def load_error(where: str, text: str, roots: Sequence[Path] = ()) -> LoadError:
    """Its reason is the last exception of the traceback, as pytest or Python prints one."""
    text = re.sub(r"^INTERNALERROR> ?", "", COLOUR_CODE.sub("", text), flags=re.MULTILINE)
    raised = re.findall(
        r"^(?:E +)*([\w.]*(?:Error|Exception|Exit|Warning)\b(?::\s*.*)?)$", text, re.MULTILINE
    )
    marked = re.findall(r"^E +(\S.*)", text, re.MULTILINE)
    reason = re.sub(r"\nE ", "\n", raised[-1]) if raised else marked[0] if marked else text
    return LoadError(
        where or "collection", reason_for(reason, text), _shortened(text), project_line(text, roots)
    )


def project_line(traceback: str, roots: Sequence[Path]) -> str:
    """A traceback's innermost line that is under one of these folders, and not of an installed package."""
    frames = [(Path(found[1] or found[3]), int(found[2] or found[4])) for found in FRAME.finditer(traceback)]
    for path, number in frames if "(most recent call first)" in traceback else reversed(frames):
        whole = path.resolve()
        is_theirs = "site-packages" not in whole.parts and not whole.is_relative_to(PACKAGE)
        source = linecache.getline(str(whole), number).strip()
        if source and is_theirs and any(whole.is_relative_to(root.resolve()) for root in roots):
            return f"{os.path.relpath(whole)}:{number}: {source}"
    return ""


def failure_outside_tests(cause: str, stderr: str = "") -> TestResult:
    """Such as a crash in a native destructor, which would end a user's program in the same way."""
    reason = f"outside any test, {cause}"
    return TestResult(
        "process::exit", "other", "failed", reason, message=_shortened(f"{reason}\n{stderr}".strip())
    )


def _shortened(text: str) -> str:
    half = MOST_CHARACTERS // 2
    return text if len(text) <= MOST_CHARACTERS else f"{text[:half]}\n[...]\n{text[-half:]}"
