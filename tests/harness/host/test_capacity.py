"""How many workers a machine gets."""

import os
from types import SimpleNamespace

import pynvml
import pytest

from cutecheck.host import capacity
from cutecheck.host.driver import Card, driver_and_free_memory

GIB = 2**30


@pytest.mark.parametrize(
    ("cores", "host", "cards", "workers"),
    [
        (2, 64, [], 2),
        (16, 4, [], 4),
        (16, 0, [], 1),
        (16, 128, [79], 16),
        (16, 8, [79], 4),
        (16, 128, [7], 7),
        (16, 128, [79, 2], 4),
        (16, 128, [None], 16),
    ],
)
def test_the_scarcest_resource_decides(cores, host, cards, workers):
    assert capacity.fitting_workers(cores, host * GIB, cards) == workers


@pytest.mark.parametrize(
    ("card", "room"),
    [
        (Card("H100", (9, 0)), 31),
        (Card("RTX 5090", (12, 0)), 7),
        (Card("H100", (9, 0), is_exclusive=True), 1),
    ],
)
def test_a_card_takes_the_workers_that_its_memory_and_its_mode_allow(card, room):
    assert capacity.room_on(card, 31 * GIB) == room


@pytest.mark.parametrize("parent", ["known", "unknown"])
def test_a_mig_slice_has_only_its_own_memory(monkeypatch, parent):
    def handle(uuid):
        if parent == "unknown":
            raise pynvml.NVMLError(pynvml.NVML_ERROR_NOT_FOUND)

    monkeypatch.setattr(pynvml, "nvmlInit", lambda: None)
    monkeypatch.setattr(pynvml, "nvmlSystemGetDriverVersion", lambda: "580")
    monkeypatch.setattr(pynvml, "nvmlDeviceGetHandleByUUID", handle)
    monkeypatch.setattr(pynvml, "nvmlDeviceGetMemoryInfo", lambda _: SimpleNamespace(free=79 * GIB))
    assert driver_and_free_memory(Card("H100 MIG 1g.10gb", (9, 0), total_bytes=9 * GIB)) == ("580", 9 * GIB)


VERSION_2 = {
    "job/cpu.max": "250000 100000",
    "job/step/cpu.max": "max 100000",
    "job/memory.max": 3000,
    "job/memory.stat": "anon 1000\nfile 1500",
    "job/step/memory.max": "max",
}
VERSION_1 = {
    "cpu/job/cpu.cfs_quota_us": 250000,
    "cpu/job/cpu.cfs_period_us": 100000,
    "cpu/cpu.cfs_quota_us": -1,
    "cpu/cpu.cfs_period_us": 100000,
    "memory/job/step/memory.limit_in_bytes": 3000,
    "memory/job/step/memory.stat": "total_cache 1500\ntotal_rss 1000",
}


@pytest.mark.parametrize(
    ("membership", "files"),
    [("0::/job/step", VERSION_2), ("4:memory:/job/step\n2:cpu,cpuacct:/job/step", VERSION_1)],
    ids=["v2", "v1"],
)
def test_a_limit_on_any_cgroup_above_the_process_counts(tmp_path, monkeypatch, membership, files):
    for name, content in {"membership": membership, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    monkeypatch.setattr(capacity, "CGROUPS", tmp_path)
    monkeypatch.setattr(capacity, "MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(64))
    assert (capacity.allowed_cores(), capacity.free_host_memory()) == (3, 2000)
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(2))
    assert capacity.allowed_cores() == 2
