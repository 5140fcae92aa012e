"""Small runs, made in a line, for the tests of what reads results."""

from cutecheck.results.record import Environment, Measurement, Results, Selection, TestResult

H200 = "NVIDIA H200 (9.0)"


def case(name, outcome="passed", reason="", depth="compile", **fields):
    test_id = name if "::" in name else f"tests/mma/test_mma.py::test_mma[{name}]"
    return TestResult(test_id, depth, outcome, reason, **fields)


def run(*tests, dsl="4.9.0", complete=True, project="", no_gpu="", **fields):
    environment = Environment(dsl=dsl, no_gpu=no_gpu)
    return Results(
        "2026-01-02T03:04:05Z", complete, environment, Selection(project=project), [*tests], **fields
    )


def timed(ratio, noise=0.02, gpu=H200, size=4096):
    return Measurement("f16", [size] * 3, gpu, 600 * ratio, 3.0, 600.0, 3.0, ratio, noise)
