"""How far the hunt is: a bar at a terminal, and now and then a line in a log."""

import contextlib
from collections.abc import Callable, Iterator

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from cutecheck.hunt.session import Hunt


@contextlib.contextmanager
def showing_progress(hunt: Hunt, console: Console) -> Iterator[Callable[[], None]]:
    """Gives a function to call as often as one likes."""
    columns = BarColumn(20), TextColumn("{task.description}", markup=False)
    pause = next_line = max(5, hunt.seconds / 30)

    def log() -> None:
        nonlocal next_line
        if hunt.elapsed >= next_line:
            next_line = hunt.elapsed + pause
            print(_line(hunt), file=console.file, flush=True)

    if not console.is_interactive:
        yield log
        return
    with Progress(*columns, console=console, transient=True, auto_refresh=False) as bar:
        task = bar.add_task("", total=hunt.seconds)
        yield lambda: bar.update(task, completed=hunt.elapsed, description=_line(hunt), refresh=True)


def _line(hunt: Hunt) -> str:
    tried = ", ".join(f"{name} {stream.tally.tried.total():,}" for name, stream in hunt.streams.items())
    return f"{hunt.elapsed:4.0f} s of {hunt.seconds}: {len(hunt.found)} new; {tried}"
