"""What a launch costs the CPU, beside a bare launch through the driver."""

import ctypes
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import cutlass.cute as cute
import torch
from cutlass.cute.runtime import from_dlpack

from cutecheck.base.errors import UnableError
from cutecheck.bench.figures import Findings, WrongResultError, as_figure, host_name
from cutecheck.bench.timing import FEWEST_ROUNDS, WARM_UP_SHARE, Comparison, Launcher, summarise
from cutecheck.host.driver import Card
from kernels.speed.counters import launch_with_eight, launch_with_one

DEVICE = "cuda"
NAMES = ("dlpack-1-tensor", "dlpack-8-tensors", "ffi-1-tensor", "ffi-8-tensors", "direct-1-tensor")
FUNCTIONS = {1: launch_with_one, 8: launch_with_eight}
SECONDS = 0.4
BURST = 32  # far fewer than the driver's queue holds, so no launch waits for the GPU
BETWEEN_RUN_NOISE = 0.15  # another process has other addresses, another core and other neighbours
EMPTY_KERNEL = b".version 7.0\n.target sm_80\n.address_size 64\n.visible .entry idle() { ret; }\n"


def measure_launches(names: Sequence[str], card: Card) -> Findings:
    findings, bare = Findings(), bare_launcher()
    for name in names:
        route, count, _ = name.split("-")
        tensors = [torch.zeros(4, dtype=torch.int32, device=DEVICE) for _ in range(int(count))]
        ours = launcher(route, tensors)
        try:
            _check(ours, tensors)
        except WrongResultError as error:
            findings.faults[f"launch-{name}"] = str(error)
            continue
        on = f"{card.name} and {host_name()}"
        findings.figures.append(as_figure("launch", name, on, "cuLaunchKernel", time_calls(ours, bare)))
    return findings


def launcher(route: str, tensors: list[torch.Tensor]) -> Launcher:
    """Each call starts from torch's tensors, as a library's does."""
    function: Any = FUNCTIONS[len(tensors)]
    if route == "ffi":
        examples = [from_dlpack(tensor, enable_tvm_ffi=True) for tensor in tensors]
        return partial(cute.compile(function, *examples, options="--enable-tvm-ffi"), *tensors)
    if route == "dlpack":
        function = cute.compile(function, *map(from_dlpack, tensors))
    return lambda: function(*map(from_dlpack, tensors))


def bare_launcher() -> Launcher:
    """Through ctypes, since a release of the DSL may bring another of cuda-bindings."""
    try:
        torch.zeros(1, device=DEVICE)  # which makes the context
    except RuntimeError as error:
        raise UnableError(f"torch can't use this GPU: {error}") from error
    driver, module, function = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), ctypes.c_void_p()
    launch = partial(driver.cuLaunchKernel, function, 1, 1, 1, 1, 1, 1, 0, None, None, None)
    if status := (
        driver.cuModuleLoadData(ctypes.byref(module), EMPTY_KERNEL)
        or driver.cuModuleGetFunction(ctypes.byref(function), module, b"idle")
        or launch()
    ):
        raise UnableError(f"the driver can't launch an empty kernel: CUDA error {status}")
    return launch


def time_calls(
    ours: Launcher, theirs: Launcher, clock: Callable[[], float] = time.perf_counter
) -> Comparison:
    """Rounds of four bursts, ABBA and BAAB in turn. A burst starts with the GPU idle."""

    def burst(side: int) -> float:
        launch = (ours, theirs)[side]
        torch.cuda.synchronize()
        launch()  # untimed: the first after a wait is slower
        start = clock()
        for _ in range(sizes[side]):
            launch()
        return (clock() - start) / sizes[side]

    def time_round(first: int) -> tuple[float, float]:
        totals = [0.0, 0.0]
        for side in (first, 1 - first, 1 - first, first):
            totals[side] += burst(side) / 2
        return totals[0], totals[1]

    sizes = [1, BURST]
    sizes[0] = max(1, min(BURST, int(1e-3 / burst(0))))  # a direct call takes milliseconds
    deadline = clock() + SECONDS
    rounds: list[tuple[float, float]] = []
    while clock() < deadline - (1 - WARM_UP_SHARE) * SECONDS:
        time_round(0)
    while len(rounds) < FEWEST_ROUNDS or clock() < deadline:
        rounds += [time_round(0), time_round(1)]
    return summarise(rounds, BETWEEN_RUN_NOISE)


def _check(launch: Launcher, tensors: list[torch.Tensor]) -> None:
    """Twice, since a later call takes a quicker path than the first."""
    launch()
    launch()
    got, right = [int(tensor[0]) for tensor in tensors], [2 * (place + 1) for place in range(len(tensors))]
    if got != right:
        raise WrongResultError(f"two launches counted to {got}, and right is {right}")
