"""The same tests on several builds, and what differs."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from cutecheck.base.errors import EXIT_CLEAN, EXIT_WRONG, UnableError
from cutecheck.base.files import write_atomically
from cutecheck.releases import index
from cutecheck.releases.job import Job, gap, tally
from cutecheck.releases.names import Wanted, file_name
from cutecheck.results.lookup import has_loaded
from cutecheck.results.record import Results
from cutecheck.results.report.differences import Columns, differing_tests
from cutecheck.results.report.page import render_matrix
from cutecheck.results.words import one_line

MOST_ROWS = 40


def run_matrix(builds: Sequence[Wanted], job: Job, out: Path, prereleases: bool) -> Columns:
    """The report is written after each build, so that an interrupted matrix keeps what it has."""
    (out / "report.html").unlink(missing_ok=True)
    columns: Columns = {}
    folders: set[str] = set()
    for build in builds:
        try:
            build = index.resolve(build, prereleases)
            if str(build) in columns:
                continue
            name = file_name(build) + (f"-{len(columns) + 1}" if file_name(build) in folders else "")
            folders.add(name)
            print(f"{build}: running, in {out / name}", flush=True)
            columns[str(build)] = job.run(build, out / name)
        except UnableError as error:
            columns[str(build)] = str(error)
        print(f"{build}: {outcome(columns[str(build)])}", flush=True)
        write_atomically(out / "report.html", render_matrix(columns))
    return columns


def outcome(run: Results | str) -> str:
    if isinstance(run, str):
        return f"could not run: {one_line(run)}"
    used = run.environment
    imported = f" [DSL {used.dsl}, CUDA {used.cuda}]" if used.dsl else ""
    return "\n".join([tally(run) + imported, *(f"  warning: {one_line(text)}" for text in run.warnings)])


def table(columns: Columns) -> Iterator[str]:
    """Outcomes first, and the test last: ids are long, and a pipe should get them whole."""
    runs = [name for name, run in columns.items() if isinstance(run, Results)]
    rows = differing_tests(columns)
    if not rows:
        yield from ["No test differs between the releases that ran."] if len(runs) > 1 else []
        return
    widths = {name: max(len(name), *(len(row.outcomes[name]) for row in rows)) for name in runs}
    yield "  ".join([*(name.ljust(width) for name, width in widths.items()), "tests that differ"])
    for row in rows[:MOST_ROWS]:
        cells = "  ".join(row.outcomes[name].ljust(width) for name, width in widths.items())
        yield f"{cells}  {row.label}"
        yield from (f"    {one_line(reason, 200)}" for reason in row.reasons)
    if rest := rows[MOST_ROWS:]:
        yield f"and {sum(len(row.tests) for row in rest):,} more tests, in the report"


def exit_code(columns: Columns) -> int:
    """A load error is the release's fault only if another release loads the same file."""
    runs = [run for run in columns.values() if isinstance(run, Results)]
    broken = {error.where for run in runs for error in run.errors}
    if any(run.count()["failed"] or any(has_loaded(run, where) for where in broken) for run in runs):
        return EXIT_WRONG
    for name, run in columns.items():
        if isinstance(run, str):
            raise UnableError(f"{name} could not run: {one_line(run)}")
        if why := gap(run):
            raise UnableError(f"on {name}, {why}")
    return EXIT_CLEAN
