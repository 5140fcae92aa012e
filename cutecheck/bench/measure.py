"""Build the tuned GEMM for one type, then check it and time it on each shape."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch

from cutecheck.base.errors import UnableError
from cutecheck.bench.figures import Findings, WrongResultError
from cutecheck.bench.problems import (
    Operands,
    Problem,
    check_close,
    check_exact,
    cublas_launcher,
)
from cutecheck.bench.timing import Comparison, Launcher, Timing, time_side_by_side
from cutecheck.check.build import build
from cutecheck.host.driver import Card
from cutecheck.results.record import Measurement
from cutecheck.standalone.tensors import TensorSpec, dsl_tensor
from kernels.gemm.tuned_gemm import TunedGemm

DEVICE = "cuda"


def measure_all(problems: Sequence[Problem], card: Card, overrides: dict[str, Any]) -> Findings:
    """The problems share a type, and so one build. `overrides` replaces fields of the kernel."""
    kernel = TunedGemm(problems[0].dtype, **{"blocks": _start_gpu(problems[0].dtype), **overrides})
    built = build(kernel, signature(problems[0]), card.target)
    findings = Findings(kernels={problems[0].dtype: built.resources})
    for problem in problems:
        try:
            comparison = _check_and_time(problem, partial(_our_launcher, built.function, problem))
            findings.measurements.append(as_measurement(problem, card, comparison))
        except WrongResultError as error:
            findings.faults[str(problem)] = str(error)
        except torch.cuda.OutOfMemoryError as error:
            raise UnableError(f"{card.name} has too little free memory: it takes up to 4 GB") from error
        torch.cuda.empty_cache()
    return findings


def signature(problem: Problem) -> tuple[TensorSpec, ...]:
    m, n, k = problem.shape
    matrices = ((problem.dtype, m, k), (problem.dtype, n, k), (problem.output_dtype, m, n))
    return tuple(
        TensorSpec(dtype, (problem.batches, rows, columns), (rows * columns, columns, 1), dynamic=True)
        for dtype, rows, columns in matrices
    )


def as_measurement(problem: Problem, card: Card, comparison: Comparison) -> Measurement:
    def rate(timing: Timing) -> tuple[float, float]:
        tflops = problem.flops / timing.median / 1e12
        return tflops, tflops * timing.spread / timing.median

    figures = (*rate(comparison.ours), *rate(comparison.theirs), comparison.ratio, comparison.noise)
    return Measurement(problem.dtype, list(problem.shape), card.name, *figures)


def _start_gpu(dtype: str) -> int:
    """Its multiprocessors. What fails here, before any kernel of ours, is no fault of the DSL."""
    try:
        cublas_launcher(Problem(dtype, 256, 256, 256).normal_operands(0, DEVICE))()
        torch.cuda.synchronize()
    except RuntimeError as error:
        raise UnableError(f"cuBLAS can't multiply {dtype} on this GPU: {error}") from error
    return torch.cuda.get_device_properties(DEVICE).multi_processor_count


def _our_launcher(function: Callable[..., object], problem: Problem, operands: Operands) -> Launcher:
    return partial(function, *map(dsl_tensor, signature(problem), operands))


def _check_and_time(problem: Problem, ours: Callable[[Operands], Launcher]) -> Comparison:
    integers = problem.integer_operands(0, DEVICE)
    check_exact(integers, ours(integers))
    del integers
    input_sets = problem.input_sets(DEVICE)
    check_close(input_sets[0], ours(input_sets[0]))
    return time_side_by_side([(ours(operands), cublas_launcher(operands)) for operands in input_sets])
