"""How many workers this machine has room for."""

import contextlib
import math
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import psutil

from cutecheck.host.driver import Card, driver_and_free_memory
from cutecheck.host.gpu import machine

CGROUPS = Path("/sys/fs/cgroup")
MEMBERSHIP = Path("/proc/self/cgroup")
HOST_BYTES = 2**30  # for a worker; twice that with CUDA
GPU_BYTES = 2**30  # mostly its context
SM_12X_BYTES = 4 * 2**30  # there, a TMA multicast makes the driver reserve about 3.5 GB


def worker_count() -> int:
    rooms = [room_on(card, driver_and_free_memory(card)[1]) for card in machine().cards]
    return fitting_workers(allowed_cores(), free_host_memory(), rooms)


def room_on(card: Card, free_bytes: int | None) -> int | None:
    """How many workers the card takes, if that is known."""
    if card.is_exclusive:
        return 1
    each = SM_12X_BYTES if card.capability[0] == 12 else GPU_BYTES
    return None if free_bytes is None else free_bytes // each


def fitting_workers(cores: int, host_bytes: int, rooms: Sequence[int | None]) -> int:
    """Workers are dealt to the cards in turn, so the fullest card sets each one's share."""
    limits = [cores, host_bytes // (HOST_BYTES * (2 if rooms else 1))]
    limits += [room * len(rooms) for room in rooms if room is not None]
    return max(1, min(limits))


def allowed_cores() -> int:
    limits = [len(os.sched_getaffinity(0))]
    for group in _cgroups("cpu"):
        quota = _numbers(group, "cpu.max") or _numbers(group, "cpu.cfs_quota_us", "cpu.cfs_period_us")
        if quota and quota[0] > 0:
            limits.append(math.ceil(quota[0] / quota[1]))
    return min(limits)


def free_host_memory() -> int:
    """Cached files count as free, since the kernel gives them up."""
    limits = [psutil.virtual_memory().available]
    for group in _cgroups("memory"):
        if limit := _numbers(group, "memory.max") or _numbers(group, "memory.limit_in_bytes"):
            use = dict(map(str.split, _text(group / "memory.stat").splitlines()))
            limits.append(limit[0] - int(use.get("anon") or use.get("total_rss") or 0))
    return min(limits)


def _cgroups(controller: str) -> Iterator[Path]:
    """This process's group and those above it, in either version of cgroups: each may set a limit."""
    for line in _text(MEMBERSHIP).splitlines():
        _, controllers, name = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            own = Path(name.lstrip("/"))
            yield from (CGROUPS / (controllers and controller) / group for group in (own, *own.parents))


def _numbers(group: Path, *names: str) -> list[int]:
    """Nothing where the files are missing, or say `max`."""
    with contextlib.suppress(ValueError):
        return [int(word) for name in names for word in _text(group / name).split()]
    return []


def _text(path: Path) -> str:
    with contextlib.suppress(OSError):
        return path.read_text()
    return ""
