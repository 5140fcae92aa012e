"""The timing method, on a simulated GPU whose clock drifts and whose launches cost the CPU time."""

from functools import partial
from types import SimpleNamespace

import pytest

from cutecheck.base.errors import UnableError
from cutecheck.bench import timing


class Simulation:
    """`cpu` is the time now, and `gpu` the time at which all that is queued will have ended."""

    def __init__(self, monkeypatch, blocking=False):
        self.cpu = self.gpu = 0.0
        self.blocking = blocking
        cuda = SimpleNamespace(
            Event=self.event, synchronize=self.wait, _sleep=lambda cycles: self.launch(cycles / 2e9, 1e-6)
        )
        monkeypatch.setattr(timing, "torch", SimpleNamespace(cuda=cuda))
        monkeypatch.setattr(timing, "time", SimpleNamespace(perf_counter=lambda: self.cpu))

    def launch(self, seconds, overhead):
        self.cpu += overhead
        self.gpu = max(self.cpu, self.gpu) + seconds * (1 + 0.2 * self.gpu)
        if self.blocking:
            self.wait()

    def wait(self):
        self.cpu = max(self.cpu, self.gpu)

    def event(self, enable_timing=False):
        event = SimpleNamespace(synchronize=self.wait)
        event.record = lambda: setattr(event, "at", max(self.cpu, self.gpu))
        event.query = lambda: event.at <= self.cpu
        event.elapsed_time = lambda end: (end.at - event.at) * 1e3
        return event

    def launchers(self):
        """Ours is the faster on the GPU by a quarter, and takes far longer to launch than to run."""
        return [(partial(self.launch, 20e-6, 100e-6), partial(self.launch, 25e-6, 5e-6))] * 3


def test_launch_overhead_and_drift_favour_neither_side(monkeypatch):
    result = timing.time_side_by_side(Simulation(monkeypatch).launchers())
    assert result.ratio == pytest.approx(1.25, rel=1e-5)
    assert 20e-6 < result.ours.median < 25e-6
    assert result.rounds >= timing.FEWEST_ROUNDS


def test_blocking_launches_are_refused(monkeypatch):
    with pytest.raises(UnableError, match="CUDA_LAUNCH_BLOCKING"):
        timing.time_side_by_side(Simulation(monkeypatch, blocking=True).launchers())
