"""Say which known bug a failure of a project's own looks like."""

import contextlib
from collections.abc import Iterable
from pathlib import Path

from cutecheck.base.errors import UnableError
from cutecheck.base.paths import LEDGER
from cutecheck.ledger.diagnostics import suggestions
from cutecheck.ledger.entries import read_ledger
from cutecheck.results.record import Results


def suggest_known_bugs(results: Results, known: Iterable[str]) -> None:
    failed = [test for test in results.tests if test.outcome == "failed" and test.instruction != "ledger"]
    if not failed and not results.errors:
        return
    with contextlib.suppress(UnableError):  # the run itself has said that it can't read them
        entries, release = read_ledger([LEDGER, *map(Path, known)]).values(), results.environment.dsl
        for test in failed:
            test.notes += suggestions(entries, f"{test.message}\n{test.reason}", release)
        for error in results.errors:
            results.warnings += suggestions(entries, error.message, release)
