"""The same tests on several builds, and what differs."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from cutecheck.base.errors import EXIT_CLEAN, EXIT_WRONG, UnableError
from cutecheck.base.files import write_atomically
from cutecheck.releases import index
from cutecheck.releases.job import Job, clear, tally
from cutecheck.releases.names import Build, Wanted, file_name
from cutecheck.results.lookup import LoadErrors
from cutecheck.results.record import Environment, Results, Selection, load
from cutecheck.results.report import code_warnings, kernels
from cutecheck.results.report.differences import Columns, differing_tests, runs_of
from cutecheck.results.report.page import render_matrix
from cutecheck.results.verdict import judge
from cutecheck.results.words import one_line

MOST_ROWS = 40
NOT_REACHED = Results("", False, Environment(), Selection(), [], "the command has not finished this release")


def run_matrix(builds: Sequence[Wanted], job: Job, whose: str, out: Path, prereleases: bool) -> Columns:
    """The report is written at each step, with the builds still to come, so no death leaves it clean."""
    columns: Columns = {}
    folders: set[str] = set()

    def report(pending: Sequence[Wanted]) -> None:
        waiting = {str(build): NOT_REACHED for build in pending if str(build) not in columns}
        page = render_matrix(columns | waiting, [out / name for name in folders])
        write_atomically(out / "report.html", page)

    report(builds)
    for done, build in enumerate(builds, start=1):
        try:
            build = index.resolve(build, prereleases)
            if str(build) not in columns:
                name = file_name(build) + (f"-{len(columns) + 1}" if file_name(build) in folders else "")
                folders.add(name)
                print(f"{build}: running {whose}, in {out / name}", flush=True)
                _fill_in(columns, job, build, out / name)
                print(f"{build}: {outcome(columns[str(build)])}", flush=True)
        except UnableError as error:
            columns[str(build)] = str(error)
            print(f"{build}: {outcome(str(error))}", flush=True)
        except BaseException:
            report([build, *builds[done:]])
            raise
        report(builds[done:])
    return columns


def _fill_in(columns: Columns, job: Job, build: Build, folder: Path) -> None:
    clear(folder)
    try:
        columns[str(build)] = job.run(build, folder)
    except (KeyboardInterrupt, SystemExit):
        columns[str(build)] = left_behind(folder) or NOT_REACHED
        raise


def left_behind(folder: Path) -> Results | None:
    """What a run had saved when we were stopped. We never checked it, so it counts as incomplete."""
    with contextlib.suppress(UnableError):
        results = load(folder)
        return replace(results, complete=False, incomplete_reason=results.incomplete_reason or "interrupted")
    return None


def outcome(run: Results | str) -> str:
    if isinstance(run, str):
        return f"could not run: {one_line(run, 800)}"
    used = run.environment
    target = f", for {used.target}" if used.target else ""
    imported = f" [DSL {used.dsl}, CUDA {used.cuda}{target}]" if used.dsl else ""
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


def of_their_code(columns: Columns) -> list[str]:
    return [*kernels.matrix_lines(runs_of(columns)), *code_warnings.lines(runs_of(columns))]


def exit_code(columns: Columns) -> int:
    """A load error is the release's fault only if another release loads the same file."""
    runs = [run for run in columns.values() if isinstance(run, Results)]
    broken = {error.where for run in runs for error in run.errors}
    if any(run.count()["failed"] or any(map(LoadErrors(run).got_past, broken)) for run in runs):
        return EXIT_WRONG
    if kernels.regressions(runs_of(columns)):
        return EXIT_WRONG
    for name, run in columns.items():
        if isinstance(run, str):
            raise UnableError(f"{name} could not run: {one_line(run)}")
        if (judged := judge(run)).exit_code != EXIT_CLEAN:
            raise UnableError(f"on {name}, {judged.gap}")
    return EXIT_CLEAN
