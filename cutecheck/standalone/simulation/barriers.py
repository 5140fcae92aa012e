"""The barriers of the PTX manual, as counters."""

from dataclasses import dataclass, field
from typing import Any

from cutecheck.standalone.simulation.listing import SimulatedFaultError


@dataclass
class CountingBarrier:
    """An mbarrier. The barriers of a warp, a block and a cluster count alike, and expect no bytes."""

    name: str
    count: int
    arrived: int = 0
    awaited_bytes: int = 0
    phase: int = 0  # how many have ended
    waiting: list[Any] = field(default_factory=list)

    def signal(self, arrivals: int, awaited_bytes: int = 0) -> list[Any]:
        """The threads that this wakes."""
        self.arrived += arrivals
        self.awaited_bytes += awaited_bytes
        if self.arrived > self.count:
            raise SimulatedFaultError(f"too many arrive at {self}")
        if self.arrived < self.count or self.awaited_bytes:
            return []
        woken, self.waiting, self.arrived, self.phase = self.waiting, [], 0, self.phase + 1
        return woken

    def __str__(self) -> str:
        state = f"{self.arrived} of {self.count} arrivals, {self.awaited_bytes} bytes awaited"
        return f"{self.name} (phase {self.phase}: {state})"
