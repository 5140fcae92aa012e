"""What `cutecheck reduce` does, and says."""

import ast
import contextlib
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from rich.console import Console

from cutecheck.reduce.criterion import Criterion, criterion_for
from cutecheck.reduce.reduction import Reduction
from cutecheck.reduce.tries import runner
from cutecheck.releases.names import Build
from cutecheck.releases.script import Script, source_of
from cutecheck.releases.script_report import announcement
from cutecheck.results.words import counted

SECONDS_BETWEEN_LINES = 10


@dataclass(frozen=True)
class Reduced:
    source: str
    criterion: Criterion


def reduce_script(script: Script, build: Build, good: Build | None, output: Path, seconds: float) -> Reduced:
    with contextlib.ExitStack() as held:
        subject = held.enter_context(runner(script, build))
        control = held.enter_context(runner(script, good)) if good else None
        source, start = subject.original, time.monotonic()
        criterion = criterion_for(subject, control)
        print(*announcement(criterion.first, subject.imported, subject.imported.version), sep="\n")
        for warning in criterion.warnings:
            print(f"Warning: {warning}.")
        if subject.why_not_forked and "cutlass" in source:
            print(f"Tries are slow for now, each in a new Python, since {subject.why_not_forked}.")
        reduction = Reduction(source, criterion, output, start + seconds)
        try:
            with _showing_progress(reduction, start, seconds) as on_try:
                reduction.shrink(on_try)
        except BaseException:  # Ctrl-C, mostly
            if reduction.steps:
                print("Stopped. Checking the best so far.", flush=True)
                _finish(reduction, start)
            raise
        return Reduced(_finish(reduction, start), criterion)


def _finish(reduction: Reduction, start: float) -> str:
    body = reduction.write()
    before, after = (len(text.splitlines()) for text in (reduction.original, source_of(reduction.output)))
    more = "" if reduction.is_finished else " Reducing it again may make it smaller."
    effort = f"{time.monotonic() - start:.0f} s and {counted(reduction.tries, 'edit')} tried"
    print(f"Wrote {reduction.output}: {counted(after, 'line')} of {before:,}, after {effort}.{more}")
    if not reduction.criterion.good:
        print("Read it before you send it. With --good RELEASE, it would also have had to pass there.")
    return body


@contextlib.contextmanager
def _showing_progress(reduction: Reduction, start: float, seconds: float) -> Iterator[Callable[[], object]]:
    """One line that changes at a terminal, and now and then a new one in a log."""
    console, due = Console(), start

    def line() -> str:
        left = sum(isinstance(node, ast.stmt) for node in ast.walk(ast.parse(reduction.steps[-1])))
        tried = counted(reduction.tries, "edit")
        return (
            f"{time.monotonic() - start:4.0f} s of {seconds:g}: {counted(left, 'statement')}, {tried} tried"
        )

    def log() -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + SECONDS_BETWEEN_LINES
            print(line(), flush=True)

    if not console.is_interactive:
        yield log
        return
    with console.status("") as status:
        yield lambda: status.update(line())
