"""Share the cores among the subjects until the time is up, and turn each new failure into a script."""

import hashlib
import os
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cutecheck.base.files import write_atomically
from cutecheck.host.gpu import machine
from cutecheck.host.isolate import run_isolated
from cutecheck.hunt.findings import HANG, Failure, Tally
from cutecheck.hunt.steps import PATIENCE, searcher, step_alone
from cutecheck.ledger.entries import Entry

# Each subject's share of the time, and about as many cases as a core tries in a second.
SUBJECTS = {"algebra": (3, 1000), "run-time": (4, 50), "mma": (1, 30), "copy": (1, 30), "pipeline": (9, 1)}
TURN_SECONDS = 2.0
SHRINK_SECONDS = (2.0, 15.0)  # the least and the most; between them, what is left of the hunt


@dataclass
class Found:
    failure: Failure
    script: Path | None = None
    confirmed: bool = False


@dataclass
class Stream:
    """One subject's cases, which are handed out in order."""

    tally: Tally = field(default_factory=Tally)
    booked: float = 0  # seconds, with those of the turns under way
    next_index: int = 0
    unfinished: list[range] = field(default_factory=list)

    def take(self, count: int) -> range:
        if self.unfinished:
            self.unfinished.sort(key=lambda indices: indices.start)
            return self.unfinished.pop(0)
        self.next_index += count
        return range(self.next_index - count, self.next_index)


class Hunt:
    def __init__(
        self, seed: int, seconds: int, out: Path, names: Sequence[str], ledger: Sequence[Entry]
    ) -> None:
        self.seed, self.seconds, self.out = seed, seconds, out
        self.cores = len(os.sched_getaffinity(0))
        self.release, self.not_run = step_alone("survey", names)
        if "pipeline" in names and (lack := machine().lacks("sm_90a")):
            self.not_run["pipeline"] = lack
        self.streams = {name: Stream() for name in names if name not in self.not_run}
        self.entries = [entry for entry in ledger if entry.affects(self.release.version, self.release.cuda)]
        self.found: dict[Any, Found] = {}
        self.lock = threading.Lock()
        self.started = time.monotonic()  # the import of the DSL would take all of a short hunt
        self.deadline = self.started + seconds

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.started

    def run(self, show_progress: Callable[["Hunt"], None]) -> None:
        with ThreadPoolExecutor(self.cores) as pool:
            workers = [pool.submit(self._work) for _ in range(self.cores)]
            try:
                while True:
                    done, busy = wait(workers, max(5, self.seconds / 30), FIRST_EXCEPTION)
                    for worker in done:
                        worker.result()
                    if not busy:
                        return
                    with self.lock:
                        show_progress(self)
            finally:
                self.deadline = 0

    def _work(self) -> None:
        with searcher() as search:
            self._take_turns(search)

    def _take_turns(self, search: Callable[..., Any]) -> None:
        while turn := self._next_turn():
            name, indices, seconds = turn
            tally, failures = search(name, self.seed, indices, seconds, self.entries)
            with self.lock:
                stream = self.streams[name]
                stream.tally.add(tally)
                stream.booked += tally.seconds - seconds
                stream.unfinished += filter(None, [indices[tally.tried.total() :]])
                new = [Found(failure) for failure in failures if failure.key not in self.found]
                self.found |= {found.failure.key: found for found in new}
            for found in new:
                self._pin_down(found)

    def _next_turn(self) -> tuple[str, range, float] | None:
        """For the subject that is furthest behind its share. Each gets one, however late it is."""
        with self.lock:
            name = min(self.streams, key=lambda name: self.streams[name].booked / SUBJECTS[name][0])
            stream, left = self.streams[name], self.deadline - time.monotonic()
            if not self.deadline or (left < 0.3 and stream.next_index):
                return None
            seconds = max(0.3, min(TURN_SECONDS, left, self.seconds / 20))
            stream.booked += seconds
            return name, stream.take(1 + int(2 * seconds * SUBJECTS[name][1])), seconds

    def _pin_down(self, found: Found) -> None:
        least, most = SHRINK_SECONDS
        seconds = min(max(self.deadline - time.monotonic(), least), most)
        found.failure, script = step_alone(
            "shrink_to_script", found.failure, self.seed, seconds, self.entries
        )
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "finding.py").write_text(script)
            ending = run_isolated(
                [sys.executable, "finding.py"], PATIENCE, cwd=Path(folder), env=_environment()
            )
        found.confirmed = ending.status == 1 and ending.stdout.rstrip().rpartition("\n")[2].startswith("BUG")
        if found.confirmed or found.failure.outcome.kind != HANG:
            subject, operation, kind = found.failure.key
            words = (
                f"{subject} {operation.strip('_')} {kind} {hashlib.sha256(script.encode()).hexdigest():.8}"
            )
            found.script = self.out / f"{words.replace(' ', '_').replace('-', '_')}.py"
            if not found.script.exists():  # someone may have filled in its header
                write_atomically(found.script, script)
        else:  # a hang that does not repeat only shows a busy machine
            with self.lock:
                del self.found[found.failure.key]


def _environment() -> dict[str, str]:
    """The script runs in another folder, and must import the same DSL."""
    folders = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    return os.environ | {"PYTHONPATH": os.pathsep.join(str(Path(folder).absolute()) for folder in folders)}
