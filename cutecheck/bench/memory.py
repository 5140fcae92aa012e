"""Kernels that are bound by memory, beside torch's own."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch

from cutecheck.base.errors import UnableError
from cutecheck.bench.figures import Findings, WrongResultError, as_figure
from cutecheck.bench.timing import Launcher, time_side_by_side
from cutecheck.check.build import build
from cutecheck.host.driver import Card
from cutecheck.results.record import Figure
from cutecheck.standalone.tensors import TensorSpec, dsl_tensor
from kernels.speed.rows import RowKernel

DEVICE = "cuda"
SHAPE = (16384, 8192)  # of bf16: 256 MiB, several times any card's L2
INPUT_SETS = 2
SECONDS = 0.5
CHECKED_ROWS = 2048  # at a time, to bound the reference's memory
PEERS: dict[str, Callable[[torch.Tensor, torch.Tensor], object]] = {
    "copy": lambda source, target: target.copy_(source),
    "sum": lambda source, target: torch.sum(source, 1, dtype=torch.float32, out=target),
    "softmax": lambda source, target: torch.softmax(source, 1, out=target),
}
NAMES = tuple(PEERS)


def measure_memory(names: Sequence[str], card: Card, overrides: dict[str, Any]) -> Findings:
    """`overrides` replaces fields of the kernels."""
    findings = Findings()
    for name in names:
        try:
            pairs = _operands(name)
            built = build(RowKernel(name, **overrides), signature(name), card.target)
            findings.kernels[f"memory-{name}"] = built.resources
            findings.figures.append(_check_and_time(name, built.function, pairs, card))
        except WrongResultError as error:
            findings.faults[f"memory-{name}"] = str(error)
        except torch.cuda.OutOfMemoryError as error:
            raise UnableError(f"{card.name} has too little free memory: it takes up to 4 GB") from error
    return findings


def signature(name: str) -> tuple[TensorSpec, TensorSpec]:
    matrix = TensorSpec("bf16", SHAPE, (SHAPE[1], 1))
    return matrix, TensorSpec("f32", SHAPE[:1], (1,)) if name == "sum" else matrix


def check(name: str, source: torch.Tensor, target: torch.Tensor, launch: Launcher) -> None:
    target.fill_(math.nan)  # an element that is never written fails every comparison
    launch()
    for top in range(0, len(source), CHECKED_ROWS):
        exact, got = (tensor[top : top + CHECKED_ROWS].double() for tensor in (source, target))
        allowed = 0.0
        if name == "sum":
            exact = exact.sum(1)
        elif name == "softmax":
            exact, allowed = exact.softmax(1), 2**-8 + 2**-14  # one rounding to bf16, and the errors of f32
        if (wrong := ~((got - exact).abs() <= allowed * exact.abs())).any():
            row, *column = place = wrong.nonzero()[0].tolist()
            values = f"{got[tuple(place)].item()}, and right is {exact[tuple(place)].item()}"
            raise WrongResultError(f"the element {[top + row, *column]} is {values}")


def _operands(name: str) -> list[tuple[torch.Tensor, torch.Tensor]]:
    """Sixteenths from -8 to 8, whose sums are exact in f32. What fails here is no fault of the DSL."""
    pairs = []
    try:
        generator = torch.Generator(DEVICE).manual_seed(0)
        for _ in range(INPUT_SETS):
            source = torch.randint(-128, 129, SHAPE, generator=generator, dtype=torch.bfloat16, device=DEVICE)
            target = source.new_empty(SHAPE[0], dtype=torch.float32) if name == "sum" else source.clone()
            PEERS[name](source.div_(16), target)
            pairs.append((source, target))
    except RuntimeError as error:
        raise UnableError(f"torch can't make a {name} on this GPU: {error}") from error
    return pairs


def _check_and_time(
    name: str, function: Callable[..., object], pairs: list[tuple[torch.Tensor, torch.Tensor]], card: Card
) -> Figure:
    ours = [partial(function, *map(dsl_tensor, signature(name), pair)) for pair in pairs]
    check(name, *pairs[0], ours[0])
    launchers = [(launch, partial(PEERS[name], *pair)) for launch, pair in zip(ours, pairs, strict=True)]
    return as_figure("memory", name, card.name, "torch", time_side_by_side(launchers, SECONDS))
