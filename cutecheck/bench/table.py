"""The benchmark as lines of text."""

import statistics

from cutecheck.bench.measure import Findings
from cutecheck.bench.problems import Problem
from cutecheck.results.reasons import reason_for
from cutecheck.results.record import Measurement

_ROW = "{:<6}{:<21}{:>16}{:>16}{:>17}"
HEADING = _ROW.format("type", "M x N x K", "TFLOP/s (IQR)", "cuBLAS (IQR)", "ratio (noise)")


def rows(problems: list[Problem], findings: Findings) -> list[str]:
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
