"""Share the cores among the subjects until the time is up, and turn each new failure into a script."""

import hashlib
import re
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

from cutecheck.base.files import write_atomically
from cutecheck.host.capacity import worker_count
from cutecheck.hunt.findings import HANG, Failure, Tally
from cutecheck.hunt.refusals import refused_more
from cutecheck.hunt.steps import end_every_step, searcher, step_alone
from cutecheck.hunt.stream import Stream
from cutecheck.hunt.triage import Found, Triage
from cutecheck.ledger.entries import Entry

TURN_SECONDS = 2.0
TICK_SECONDS = 0.25
SHRINK_SECONDS = (2.0, 15.0)  # the least and the most; between them, what is left of the hunt


class Hunt:
    def __init__(
        self, seed: int, seconds: int, out: Path, names: Sequence[str], ledger: Sequence[Entry]
    ) -> None:
        self.seed, self.seconds, self.out = seed, seconds, out
        self.cores = worker_count()
        self.release, streams, self.not_run = step_alone("survey", names)
        self.streams: dict[str, Stream] = {stream.subject.name: stream for stream in streams}
        self.entries = [entry for entry in ledger if entry.affects(self.release.version, self.release.cuda)]
        self.triage = Triage()
        self.earlier: dict[str, Tally] = {}  # another hunt's tallies, to compare the refusals with
        self.lock = threading.Lock()
        self.is_stopped = self.is_complete = False
        self.started = time.monotonic()  # the import of the DSL would take all of a short hunt

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.started

    @property
    def found(self) -> list[Found]:
        return self.triage.found

    @property
    def refused_more(self) -> list[str]:
        return refused_more(self.earlier, {name: stream.tally for name, stream in self.streams.items()})

    def run(self, tick: Callable[[], None]) -> None:
        """`tick` is called a few times a second, while nothing changes. Any exception stops every process."""
        with ThreadPoolExecutor(self.cores) as pool:
            busy = {pool.submit(self._work) for _ in range(self.cores)}
            try:
                while busy:
                    done, busy = wait(busy, TICK_SECONDS, FIRST_EXCEPTION)
                    for worker in done:
                        worker.result()
                    with self.lock:
                        tick()
                self.is_complete = True
            finally:
                self.is_stopped = True
                while busy:
                    end_every_step()
                    busy = wait(busy, TICK_SECONDS).not_done

    def _work(self) -> None:
        with searcher() as search:
            while turn := self._next_turn():
                self._take_turn(search, *turn)

    def _next_turn(self) -> tuple[Stream, range, float] | None:
        """For the subject that is furthest behind its share. Each gets one, however late it is."""
        with self.lock:
            stream = min(self.streams.values(), key=lambda stream: stream.booked / stream.subject.share)
            left = self.seconds - self.elapsed
            if self.is_stopped or (left < 0.3 and stream.next_index):
                return None
            seconds = max(0.3, min(TURN_SECONDS, left, self.seconds / 20))
            stream.booked += seconds
            return stream, stream.take(1 + int(2 * seconds * stream.subject.pace)), seconds

    def _take_turn(self, search: Callable[..., Any], stream: Stream, indices: range, seconds: float) -> None:
        tally, failures = search(stream.subject.name, self.seed, indices, seconds, self.entries)
        with self.lock:
            stream.tally.add(tally)
            stream.booked += tally.seconds - seconds
            stream.unfinished += filter(None, [indices[tally.tried.total() :]])
            has_time = self.elapsed < self.seconds
            admitted = [found for failure in failures if (found := self.triage.admit(failure, has_time))]
        for found in admitted:
            with self.lock:
                is_late = self.elapsed >= self.seconds
                if is_late and self.triage.covers(found.failure):  # by one that was shrunk meanwhile
                    self.triage.drop(found)
            if found in self.found or not is_late:
                self._pin_down(found)

    def _pin_down(self, found: Found) -> None:
        least, most = SHRINK_SECONDS
        seconds = min(max(self.seconds - self.elapsed, least), most)
        shrunk, script = step_alone("shrink_to_script", found.failure, self.seed, seconds, self.entries)
        with self.lock:
            if not self.triage.is_news(found, shrunk):
                return
        found.confirmed = step_alone("shows_its_bug", script)
        if found.confirmed or shrunk.outcome.kind != HANG:
            path = self.out / _file_name(shrunk, script)
            if not path.exists():  # someone may have filled in its header
                write_atomically(path, script)
            found.script = path
        else:  # a hang that does not repeat only shows a busy machine
            with self.lock:
                self.triage.drop(found)


def _file_name(failure: Failure, script: str) -> str:
    digest = hashlib.sha256(script.encode()).hexdigest()[:8]
    words = re.findall(r"[^\W_]+", f"{failure.subject} {failure.operation} {failure.outcome.kind} {digest}")
    return f"{'_'.join(words)}.py"
