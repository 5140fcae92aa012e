"""A run's folder: one run at a time, and each test on record as it ends."""

import contextlib
import fcntl
import json
import os
import time
from collections.abc import Iterator
from pathlib import Path

from cutecheck.base.errors import UnableError
from cutecheck.base.files import writable_folder, write_atomically
from cutecheck.results.record import JOURNAL_NAME, Results, TestResult
from cutecheck.results.report import write_outputs

WORK_PER_SAVE = 50  # so that saving takes at most a fiftieth of a run's time


@contextlib.contextmanager
def claimed(out: Path) -> Iterator[Path]:
    """The lock is on the folder itself, so it leaves no file, and ends with the process that holds it."""
    folder = writable_folder(out)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        raise UnableError(f"another run is writing to {out}: wait for it, or give another --out") from None
    except OSError:
        pass  # some file systems have no locks, and a run still knows its own record by its id
    try:
        yield folder
    finally:
        os.close(descriptor)


class Journal:
    """Saving results.json after every test would be quadratic, so a line is appended beside it instead."""

    def __init__(self, folder: Path, results: Results) -> None:
        self.folder, self.next_save = folder, 0.0
        write_atomically(folder / JOURNAL_NAME, f"{results.run_id}\n")
        write_outputs(results, folder)  # so that an earlier run's can't pass for ours, if we die

    def add(self, test: TestResult) -> None:
        # On a full disk the tests go on, and the last write says what is wrong.
        with contextlib.suppress(OSError), (self.folder / JOURNAL_NAME).open("a") as file:
            print(json.dumps(test, default=vars), file=file)

    @property
    def is_time_to_save(self) -> bool:
        return time.monotonic() >= self.next_save

    def save(self, results: Results) -> None:
        start = time.monotonic()
        with contextlib.suppress(UnableError):
            results.save(self.folder)
        self.next_save = start + WORK_PER_SAVE * (time.monotonic() - start)


def was_cut_off(folder: Path) -> bool:
    return (folder / JOURNAL_NAME).exists()


def write_final(results: Results, folder: Path) -> None:
    write_outputs(results, writable_folder(folder))  # a test may have removed it
    (folder / JOURNAL_NAME).unlink(missing_ok=True)
