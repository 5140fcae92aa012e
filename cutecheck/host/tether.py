"""A small process that ends a child, and all that the child started, once its parent lets go or dies.

It outlives even a SIGKILL of the parent. It imports next to nothing, since one starts for every child.
On stdin it is told the child's id, and then nothing until it is time.
"""

import contextlib
import os
import select
import signal
import sys
import time

POLL_SECONDS = 0.05


def wait_to_be_let_go(parent: int) -> None:
    """A fork of the parent may hold the pipe open after the parent has died."""
    while os.getppid() == parent and not select.select([0], [], [], 5 * POLL_SECONDS)[0]:
        pass


def ask_to_stop(child: int, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    if seconds and is_running(child):
        send(child, signal.SIGTERM)
    while is_running(child) and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)


def kill_bearers(token: str) -> None:
    """A process may leave its group, but it seldom drops its environment. One may fork while we look."""
    killed: set[str] = set()
    while bearers := {
        pid
        for pid in os.listdir("/proc")  # noqa: PTH208
        if pid.isdigit() and pid not in killed and token.encode() in read_about(pid, "environ")
    }:
        for pid in bearers:
            send(int(pid), signal.SIGKILL)
        killed |= bearers


def is_running(pid: int) -> bool:
    return read_about(str(pid), "stat").rpartition(b") ")[2][:1] not in (b"", b"Z")


def read_about(pid: str, name: str) -> bytes:
    with contextlib.suppress(OSError), open(f"/proc/{pid}/{name}", "rb") as file:  # noqa: PTH123
        return file.read()
    return b""


def send(pid: int, number: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.kill(pid, number)


def main(parent: int, token: str, grace: float) -> None:
    if child := int(os.read(0, 16) or 0):
        wait_to_be_let_go(parent)
        ask_to_stop(child, grace)
        send(-child, signal.SIGKILL)  # its group, if it leads one
        if is_running(child):
            send(child, signal.SIGKILL)
    kill_bearers(token)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2], float(sys.argv[3]))
