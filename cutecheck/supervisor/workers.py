"""In the controller: how many workers to start, and what each is given."""

import contextlib
import math
import os
import shlex
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import psutil
import pytest

from cutecheck import sanitizer
from cutecheck.gpu import driver_and_free_memory, machine
from cutecheck.supervisor.settings import scratch

CGROUP = Path("/sys/fs/cgroup")
HOST_BYTES = 2**30  # for a worker; twice that with CUDA
GPU_BYTES = 2**30  # mostly its context


def worker_count() -> int:
    free = [driver_and_free_memory(card)[1] for card in machine().cards]
    return fitting_workers(allowed_cores(), free_host_memory(), free)


def fitting_workers(cores: int, host_bytes: int, gpu_bytes: Sequence[int | None]) -> int:
    """Workers are dealt to the cards in turn, so the fullest card sets each one's share."""
    limits = [cores, host_bytes // (HOST_BYTES * (2 if gpu_bytes else 1))]
    limits += [free // GPU_BYTES * len(gpu_bytes) for free in gpu_bytes if free is not None]
    return max(1, min(limits))


def allowed_cores() -> int:
    quota = _cgroup_numbers("cpu.max") or _cgroup_numbers("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us")
    cores = len(os.sched_getaffinity(0))
    return min(cores, math.ceil(quota[0] / quota[1])) if quota and quota[0] > 0 else cores


def free_host_memory() -> int:
    limit = _cgroup_numbers("memory.max") or _cgroup_numbers("memory/memory.limit_in_bytes")
    return min([psutil.virtual_memory().available, *limit])


def local_process(node: Any) -> "subprocess.Popen[bytes] | None":
    return node.gateway._io.popen if _is_local(node.gateway.spec) else None


class Workers:
    def __init__(self, config: pytest.Config) -> None:
        self.config = config

    def pytest_xdist_setupnodes(self, specs: Sequence[Any]) -> None:
        local = [spec for spec in specs if _is_local(spec)]
        tool, cards = self.config.option.cutecheck_sanitize, machine().cards
        if tool and len(local) < len(specs):
            raise pytest.UsageError("--sanitize can't reach workers on other machines")
        visible = os.environ.get("CUDA_VISIBLE_DEVICES", "").split(",")
        for index, spec in enumerate(local):
            if len(cards) > 1 and len(local) > 1:
                turn = index % len(cards)
                spec.env.setdefault("CUDA_VISIBLE_DEVICES", visible[turn] if visible[0] else str(turn))
            if tool:
                spec.python = shlex.join(sanitizer.python_under(tool, scratch(self.config), spec.python))

    def pytest_configure_node(self, node: Any) -> None:
        local = _is_local(node.gateway.spec)
        node.workerinput["cutecheck_scratch"] = str(scratch(self.config)) if local else ""
        node.workerinput["cutecheck_owner"] = os.getpid() if local else 0


def _is_local(spec: Any) -> bool:
    return bool(spec.popen and not spec.via)


def _cgroup_numbers(*names: str) -> list[int]:
    """Nothing where the files are missing, or say `max`."""
    with contextlib.suppress(OSError, ValueError):
        return [int(word) for name in names for word in (CGROUP / name).read_text().split()]
    return []
