"""Time two implementations of one operation on a GPU, so that the method favours neither.

A round is four bursts of launches, in the order ABBA or BAAB, with a CUDA event between them.

- Launch overhead: the whole round is queued behind a spinning kernel. If the GPU gets to it before the CPU
  has queued it all, the round is dropped and the spin lengthened.
- L2: every launch, whoever makes it, takes the next of several input sets, so none of its data is there.
- Clocks: they drift with power and heat. A steady drift cancels within a round, and ratios are formed there.
"""

import itertools
import math
import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch

from cutecheck.base.errors import UnableError

Launcher = Callable[[], object]

BURST_SECONDS = 1e-3  # long against an event's resolution, short against the drift of the clocks
MOST_LAUNCHES_IN_A_BURST = 48  # a round has to fit in the driver's launch queue
FEWEST_ROUNDS = 8
WARM_UP_SHARE = 0.2  # of the time allowed
FIRST_SPIN_CYCLES = 1_000_000
MOST_SPIN_CYCLES = 2_000_000_000
# An allowance for what one run cannot see: another run has other addresses, and a warmer or cooler card.
BETWEEN_RUN_NOISE = 0.02


@dataclass(frozen=True)
class Timing:
    """Seconds for one launch: the median over the rounds, and their interquartile range."""

    median: float
    spread: float


@dataclass(frozen=True)
class Comparison:
    """`ratio` is above 1 when ours is faster. A later run's may be lower by up to `noise` with no cause."""

    ours: Timing
    theirs: Timing
    ratio: float
    noise: float
    rounds: int


def summarise(rounds: Sequence[tuple[float, float]], allowance: float = BETWEEN_RUN_NOISE) -> Comparison:
    """Reduce rounds of (our seconds, their seconds). The noise is four standard errors, plus the allowance.

    >>> result = summarise([(1.0, 2.0), (2.0, 4.0), (3.0, 6.0)])
    >>> result.ratio, result.noise, result.ours
    (2.0, 0.04, Timing(median=2.0, spread=1.0))
    """
    ours, theirs = zip(*rounds, strict=True)
    ratios = [their / our for our, their in rounds]
    ratio = statistics.median(ratios)
    # For normal samples, sigma is IQR / 1.349, and a median's standard error is 1.253 sigma / sqrt(n).
    standard_error = 1.253 * _interquartile_range(ratios) / 1.349 / math.sqrt(len(ratios))
    noise = 4 * math.sqrt(2) * standard_error + allowance * ratio  # sqrt(2): of two runs' difference
    return Comparison(_timing(ours), _timing(theirs), ratio, noise, len(rounds))


def time_side_by_side(launchers: Sequence[tuple[Launcher, Launcher]], seconds: float = 1.0) -> Comparison:
    """Time (ours, theirs), a pair for each input set, for about `seconds`. Both use the default stream."""
    for ours, theirs in launchers:
        ours()
        theirs()
    torch.cuda.synchronize()

    deadline = time.perf_counter() + seconds
    timer = _RoundTimer(launchers)
    timer.fit_bursts()
    while time.perf_counter() < deadline - (1 - WARM_UP_SHARE) * seconds:
        timer.time_round(first=0)

    rounds: list[tuple[float, float]] = []
    while len(rounds) < FEWEST_ROUNDS or time.perf_counter() < deadline:
        rounds += [timer.time_round(first=0), timer.time_round(first=1)]
    return summarise(rounds)


class _RoundTimer:
    """Side 0 is ours, and side 1 theirs."""

    def __init__(self, launchers: Sequence[tuple[Launcher, Launcher]]) -> None:
        self.input_sets = itertools.cycle(launchers)
        self.set_count = len(launchers)
        self.burst = self.set_count
        self.spin_cycles = FIRST_SPIN_CYCLES

    def fit_bursts(self) -> None:
        """Make a burst a whole number of passes over the input sets, so that both sides see each alike."""
        passes = round(BURST_SECONDS / (max(self.time_round(first=0)) * self.set_count))
        self.burst = self.set_count * max(1, min(passes, MOST_LAUNCHES_IN_A_BURST // self.set_count))

    def time_round(self, first: int) -> tuple[float, float]:
        """Each side's mean seconds for a launch."""
        order = (first, 1 - first, 1 - first, first)
        while (events := self._run_behind_spin(order)) is None:
            self.spin_cycles += self.spin_cycles // 2
            if self.spin_cycles > MOST_SPIN_CYCLES:
                raise UnableError("the CPU cannot get ahead of the GPU: is CUDA_LAUNCH_BLOCKING set?")
        totals = [0.0, 0.0]
        for side, (start, end) in zip(order, itertools.pairwise(events), strict=True):
            totals[side] += start.elapsed_time(end) / 1e3
        return totals[0] / (2 * self.burst), totals[1] / (2 * self.burst)

    def _run_behind_spin(self, order: Sequence[int]) -> list[torch.cuda.Event] | None:
        """The events around each burst, or None if the spin ended before all was queued."""
        spin_over = torch.cuda.Event()
        events = [torch.cuda.Event(enable_timing=True) for _ in range(len(order) + 1)]
        torch.cuda._sleep(self.spin_cycles)
        spin_over.record()
        self._launch_burst(order[1])  # untimed, so that the first timed burst does not start on an idle chip
        events[0].record()
        for side, end in zip(order, events[1:], strict=True):
            self._launch_burst(side)
            end.record()
        queued_in_time = not spin_over.query()
        events[-1].synchronize()
        return events if queued_in_time else None

    def _launch_burst(self, side: int) -> None:
        for launchers in itertools.islice(self.input_sets, self.burst):
            launchers[side]()


def _timing(samples: Sequence[float]) -> Timing:
    return Timing(statistics.median(samples), _interquartile_range(samples))


def _interquartile_range(samples: Sequence[float]) -> float:
    lower, _, upper = statistics.quantiles(samples, n=4, method="inclusive")
    return upper - lower
