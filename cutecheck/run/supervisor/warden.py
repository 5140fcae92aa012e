"""A small process beside each one that runs tests. It needs nothing of that process, not even its GIL.

It is told on stdin which test runs. It ends a test that is over its time, leaves the last words of a process
that dies, and then ends whatever that process started.
"""

import contextlib
import json
import os
import select
import signal
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import psutil

POLL_SECONDS = 0.1
STACK_SIGNAL = signal.SIGRTMIN + 7  # one that tests are unlikely to use
KEPT_BYTES = 16_000


@dataclass
class Warden:
    ward: int  # the process that it watches
    owner: int  # the one whose end is the ward's end too
    stderr: int  # the file that holds the ward's native stderr, or -1
    token: str  # an environment variable that the ward's descendants inherit
    last_words: str  # the file to write, or nothing to print them
    test: str = ""
    seconds: float = 0
    deadline: float = float("inf")
    timed_out: bool = False

    def watch(self) -> None:
        pending, owner = b"", None
        with contextlib.suppress(psutil.NoSuchProcess):
            owner = psutil.Process(self.owner)
        while True:
            # All that a dead ward said is read first, or an earlier test would get the blame.
            dead = os.getppid() != self.ward
            if select.select([0], [], [], 0 if dead else POLL_SECONDS)[0]:
                if not (news := os.read(0, 1 << 16)):
                    return
                *lines, pending = (pending + news).split(b"\n")
                for line in lines:
                    self.test, self.seconds = json.loads(line)
                    self.deadline = time.monotonic() + (self.seconds or float("inf"))
            elif dead:
                return
            elif time.monotonic() > self.deadline or not _alive(owner):
                self.timed_out = _alive(owner)
                os.kill(self.ward, STACK_SIGNAL)
                time.sleep(POLL_SECONDS * 3)
                if not self.last_words:
                    self.testify()  # while whoever started the ward still reads its output
                os.kill(self.ward, signal.SIGKILL)
                return

    def testify(self) -> None:
        size = os.fstat(self.stderr).st_size if self.stderr >= 0 else 0
        stderr = os.pread(self.stderr, KEPT_BYTES, max(0, size - KEPT_BYTES)) if size else b""
        limit, text = self.seconds if self.timed_out else 0, stderr.decode(errors="replace")
        if self.last_words:
            draft = Path(f"{self.last_words}.part")
            draft.write_text(json.dumps({"test": self.test, "timed_out_after": limit, "stderr": text}))
            draft.replace(self.last_words)
        elif self.test:
            fate = f"was still running after {limit:g} s" if limit else "ended the process"
            print(
                f"\ncutecheck: {self.test} {fate}. With -n, the other tests go on.\n{text}", file=sys.stderr
            )
            self.test = ""

    def end_descendants(self) -> None:
        """A forked one holds our pipe, and any other has the token, or is still in the ward's group."""
        pipe = Path("/proc/self/fd/0").readlink()
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error, OSError):
                if process.pid not in (os.getpid(), self.ward) and (
                    (self.last_words and os.getpgid(process.pid) == self.ward)
                    or self.token in process.environ()
                    or pipe in _open_files(process.pid)
                ):
                    process.kill()


def _open_files(pid: int) -> Iterator[Path]:
    for descriptor in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            yield descriptor.readlink()


def _alive(process: psutil.Process | None) -> bool:
    with contextlib.suppress(psutil.Error):
        return bool(process and process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    return False


if __name__ == "__main__":
    warden = Warden(*json.loads(sys.argv[1]))
    with contextlib.suppress(psutil.Error, OSError):
        warden.watch()
    warden.end_descendants()
    with contextlib.suppress(OSError):  # the run's folder may be gone
        warden.testify()
