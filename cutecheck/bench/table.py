"""The benchmark as lines of text."""

import statistics

from cutecheck.bench.figures import Findings
from cutecheck.bench.problems import Problem
from cutecheck.bench.steps import Step
from cutecheck.results.reasons import reason_for
from cutecheck.results.record import Figure, Measurement
from cutecheck.results.words import duration

_ROW = "{:<6}{:<21}{:>16}{:>16}{:>17}"
_FIGURE_ROW = "{:<27}{:>16}{:>16}{:>21}"


def heading(step: Step) -> str:
    if step.part == "gemm":
        return _ROW.format("type", "M x N x K", "TFLOP/s (IQR)", "cuBLAS (IQR)", "ratio (noise)")
    return _FIGURE_ROW.format("", "time", "its peer's", "ratio (noise)")


def rows(step: Step, findings: Findings) -> list[str]:
    if step.part == "gemm":
        return _gemm_rows(list(step.items), findings)
    faults = [f"{name:<27}WRONG: {reason_for(fault)}" for name, fault in findings.faults.items()]
    return [*map(_figure_row, findings.figures), *faults]


def _figure_row(found: Figure) -> str:
    times = duration(found.seconds), duration(found.peer_seconds)
    return _FIGURE_ROW.format(f"{found.part} {found.name}", *times, f"{found.ratio:#.3g} ({found.noise:.2g})")


def _gemm_rows(problems: list[Problem], findings: Findings) -> list[str]:
    measured = {tuple(measurement.shape): measurement for measurement in findings.measurements}
    return [
        _figures(measured[problem.shape])
        if problem.shape in measured
        else _fault(problem, findings.faults[str(problem)])
        for problem in problems
    ]


def summary(by_dtype: dict[str, Findings]) -> str:
    """The geometric mean of each type's ratios. A type with a wrong shape gets none."""
    means = (
        f"{dtype} wrong"
        if findings.faults
        else f"{dtype} {statistics.geometric_mean(shape.ratio for shape in findings.measurements):.3f}"
        for dtype, findings in by_dtype.items()
    )
    return f"vs cuBLAS: {', '.join(means)}"


def _figures(found: Measurement) -> str:
    return _ROW.format(
        found.dtype,
        " x ".join(map(str, found.shape)),
        f"{found.tflops:.1f} ({found.tflops_spread:4.1f})",
        f"{found.cublas_tflops:.1f} ({found.cublas_tflops_spread:4.1f})",
        f"{found.ratio:.3f} ({found.noise:.3f})",
    )


def _fault(problem: Problem, fault: str) -> str:
    reason = reason_for(fault)
    return _ROW.format(
        problem.dtype, " x ".join(map(str, problem.shape)), f"WRONG: {reason}", "", ""
    ).rstrip()
