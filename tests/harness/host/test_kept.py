"""The kept process is replaced after a crash, a hang or many calls, whether or not its parent can fork."""

import os
import sys
import time

import pytest

from cutecheck.host import kept


@pytest.fixture(params=["forked", "fresh"])
def process(request, tmp_path, monkeypatch):
    thread = "import threading as t; t.Thread(target=t.Event().wait, daemon=True).start()"
    (tmp_path / "slow_import.py").write_text(thread if request.param == "fresh" else "")
    monkeypatch.setattr(sys, "path", [*sys.path, str(tmp_path)])
    process = kept.KeptProcess(imports=["slow_import"])
    is_a_fork = process.call(os.getppid, timeout=60).value != os.getpid()
    assert is_a_fork == (request.param == "forked")
    yield process
    process.end()


def test_it_lasts_until_it_dies_or_hangs(process):
    first = process.call(os.getpid, timeout=60).value
    assert process.call(os.getpid, timeout=60).value == first
    assert process.call(os.abort, timeout=60).fault == "SIGABRT"
    assert process.call(os._exit, 3, timeout=60).status == 3
    assert process.call(os.getpid, timeout=60).value not in (first, None)
    assert process.call(time.sleep, 600, timeout=0.1).fault == "time-out"
    assert process.call(abs, -2, timeout=60).value == 2


def test_it_is_replaced_after_many_calls(process, monkeypatch):
    monkeypatch.setattr(kept, "CALLS_A_PROCESS", 2)
    first, second, third = (process.call(os.getpid, timeout=60).value for _ in range(3))
    assert first != second == third and second
