"""What a step of the benchmark comes back with."""

import platform
import re
from dataclasses import dataclass, field
from pathlib import Path

from cutecheck.bench.timing import Comparison
from cutecheck.results.record import Figure, KernelResult, Measurement


class WrongResultError(Exception):
    """The kernel's output is wrong, so its speed means nothing."""


@dataclass
class Findings:
    """What has a fault has no measurement and no figure."""

    measurements: list[Measurement] = field(default_factory=list)  # of the GEMM
    figures: list[Figure] = field(default_factory=list)
    faults: dict[str, str] = field(default_factory=dict)  # what is wrong, by name
    kernels: dict[str, KernelResult] = field(default_factory=dict)


def as_figure(part: str, name: str, on: str, peer: str, found: Comparison) -> Figure:
    return Figure(part, name, on, found.ours.median, peer, found.theirs.median, found.ratio, found.noise)


def host_name() -> str:
    """What a ratio of two times on the CPU depends on."""
    model = re.search(r"^(?:model name|CPU part)\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    python = ".".join(platform.python_version_tuple()[:2])
    return f"{model[1] if model else platform.machine()} with Python {python}"
