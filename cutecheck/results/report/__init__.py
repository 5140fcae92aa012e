"""Results, for people and for CI systems."""

from pathlib import Path

from cutecheck.base.files import write_atomically
from cutecheck.results.record import Results


def write_outputs(results: Results, folder: Path) -> None:
    """Write results.json, junit.xml and report.html. The first is the record, so it waits for no other."""
    results.save(folder)

    from cutecheck.results.report.junit import as_junit
    from cutecheck.results.report.page import render_run

    write_atomically(folder / "junit.xml", as_junit(results))
    write_atomically(folder / "report.html", render_run(results))
