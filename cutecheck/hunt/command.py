"""One hunt from start to verdict. However it ends, hunt.json holds what it had."""

import signal
from collections.abc import Sequence
from pathlib import Path

from rich.console import Console

from cutecheck.base.errors import UnableError
from cutecheck.base.files import write_atomically
from cutecheck.host.isolate import handling, stopping_signals
from cutecheck.hunt.findings import Tally
from cutecheck.hunt.progress import showing_progress
from cutecheck.hunt.refusals import read_tallies
from cutecheck.hunt.session import Hunt
from cutecheck.hunt.subjects import SUBJECTS
from cutecheck.hunt.summary import as_json, missing_evidence, summary
from cutecheck.ledger.entries import Entry

SECONDS_BETWEEN_SAVES = 1


def run_hunt(
    seed: int, seconds: int, out: Path, asked: Sequence[str], ledger: Sequence[Entry], against: Path | None
) -> bool:
    """Whether it found anything. It raises if it found nothing, and that proves nothing."""
    earlier = read_tallies(against) if against else {}
    stops: list[int] = []
    with handling(stopping_signals(), lambda number, _: stops.append(number)):
        hunt = Hunt(seed, seconds, out, asked or list(SUBJECTS), ledger)
        for name in asked:
            if name in hunt.not_run:
                raise UnableError(f"the subject {name} can't run: {hunt.not_run[name]}")
        if against and not any(earlier.get(name, Tally()).tried for name in hunt.streams):
            raise UnableError(f"{against} tried none of this hunt's subjects, so there is nothing to compare")
        hunt.earlier = earlier
        release = f"DSL {hunt.release.version} (CUDA {hunt.release.cuda})"
        print(f"Hunting in {release} for {seconds} s on {hunt.cores} cores, with seed {seed}.", flush=True)
        _run_and_save(hunt, stops)
    has_news = bool(hunt.found or hunt.refused_more)
    if not has_news and (why := missing_evidence(hunt)):
        raise UnableError(why)
    return has_news


def _run_and_save(hunt: Hunt, stops: list[int]) -> None:
    next_save = 0.0

    def tick() -> None:
        nonlocal next_save
        if stops:
            name = signal.Signals(stops[0]).name
            raise UnableError(f"interrupted by {name}, with {len(hunt.found)} new findings in {hunt.out}")
        if hunt.elapsed >= next_save:  # for a signal that gives no warning
            next_save = hunt.elapsed + SECONDS_BETWEEN_SAVES
            write_atomically(hunt.out / "hunt.json", as_json(hunt))
        show_progress()

    try:
        with showing_progress(hunt, Console()) as show_progress:
            hunt.run(tick)
    finally:
        write_atomically(hunt.out / "hunt.json", as_json(hunt))
        print(f"\n{summary(hunt)}")
