"""The benchmark, with the CPU in the GPU's place."""

import itertools
import math
from dataclasses import replace
from types import SimpleNamespace

import pytest
import torch

from cutecheck.base.errors import UnableError
from cutecheck.bench import measure, problems, session, steps
from cutecheck.bench.figures import WrongResultError
from cutecheck.bench.problems import Problem
from cutecheck.bench.timing import summarise
from cutecheck.cli import bench as command
from cutecheck.host.driver import Card
from cutecheck.host.gpu import Machine
from cutecheck.host.isolate import Ending
from cutecheck.results.compare.changes import Kind
from cutecheck.results.compare.rules import compare
from cutecheck.results.record import Environment, KernelResult, Results, Selection, TestResult, load
from cutecheck.results.verdict import judge

CARD = Card("NVIDIA H100", (9, 0))
ENVIRONMENT = Environment(dsl="4.9.0", cuda="12.9")
PASSED = TestResult("tests/a.py::test_a", "compile", "passed")
RESOURCES = KernelResult("sm_90a", "digest", 168, 0, 1024)


def multiply(a, b, d):
    d.copy_(a.float() @ b.float().mT)


def wrong_when_wide(a, b, d):
    multiply(a, b, d)
    if d.shape[2] == 48:
        d[0, 3, 5] += 1


@pytest.fixture
def rig(monkeypatch):
    """Its `function` stands for the kernel, which takes `seconds` where cuBLAS takes 2 microseconds."""
    rig = SimpleNamespace(function=multiply, resources=RESOURCES, seconds=1e-6, timed=0, kernels=[])

    def build(kernel, *_):
        rig.kernels.append(kernel)
        return rig

    def time_side_by_side(_):
        rig.timed += 1
        return summarise([(rig.seconds, 2e-6)] * 8)

    monkeypatch.setattr(measure, "DEVICE", "cpu")
    monkeypatch.setattr(measure, "build", build)
    monkeypatch.setattr(measure, "dsl_tensor", lambda _, tensor: tensor)
    monkeypatch.setattr(measure, "time_side_by_side", time_side_by_side)
    monkeypatch.setattr(measure, "_start_gpu", lambda _: 114)
    monkeypatch.setattr(steps, "SHAPES", ((32, 32, 64), (32, 48, 64)))
    monkeypatch.setattr(session, "describe", lambda: ENVIRONMENT)
    monkeypatch.setattr(session, "_has_processes", lambda _: False)
    monkeypatch.setattr(steps, "call_isolated", lambda function, *args, timeout: Ending(function(*args)))
    return rig


def store_suite(folder, environment=ENVIRONMENT):
    Results("2026-01-01", True, environment, Selection(), [PASSED], kernels={"k": RESOURCES}).save(folder)


def test_figures_are_printed_and_stored(rig, tmp_path, capsys):
    assert session.run_benchmark(CARD, tmp_path) == 0
    assert capsys.readouterr().out.splitlines()[-1] == "vs cuBLAS: f16 2.000, bf16 2.000, e4m3 2.000"
    results = load(tmp_path)
    assert (results.tests, len(results.bench), judge(results).exit_code) == ([], 6, 0)
    assert results.bench[1].shape == [32, 48, 64]
    assert results.bench[1].tflops == pytest.approx(2 * 32 * 48 * 64 / 1e6)
    assert results.bench[1].cublas_tflops == pytest.approx(32 * 48 * 64 / 1e6)
    assert set(results.kernels) == {"bench-f16", "bench-bf16", "bench-e4m3"}


def test_a_wrong_shape_gets_no_figure(rig, tmp_path, capsys):
    rig.function = wrong_when_wide
    assert session.run_benchmark(CARD, tmp_path, dtypes=["f16"]) == 1
    output, results = capsys.readouterr().out, load(tmp_path)
    assert "WRONG: D[0, 3, 5]" in output
    assert output.endswith("vs cuBLAS: f16 wrong\n")
    assert (rig.timed, [found.shape for found in results.bench]) == (1, [[32, 32, 64]])
    assert judge(results).exit_code == 1


def test_a_second_benchmark_replaces_the_first_and_keeps_the_suite(rig, tmp_path):
    store_suite(tmp_path)
    rig.function = wrong_when_wide
    session.run_benchmark(CARD, tmp_path)
    rig.function = multiply
    session.run_benchmark(CARD, tmp_path, dtypes=["f16"])
    results = load(tmp_path)
    assert (results.tests, len(results.bench), set(results.kernels)) == ([PASSED], 2, {"k", "bench-f16"})


@pytest.mark.parametrize("cause", ["is not JSON", "holds tests of DSL 4.8.1"])
def test_results_that_cannot_be_extended_are_refused_untouched(rig, tmp_path, cause):
    store_suite(tmp_path, replace(ENVIRONMENT, dsl="4.8.1"))
    path = tmp_path / "results.json"
    if "JSON" in cause:
        path.write_text(path.read_text()[:50])
    before = path.read_bytes()
    with pytest.raises(UnableError, match=cause):
        session.run_benchmark(CARD, tmp_path)
    assert (path.read_bytes(), rig.kernels) == (before, [])


@pytest.mark.parametrize(
    ("ending", "reason"),
    [
        (Ending(timed_out=True, status=-9), "its process ended: time-out"),
        (Ending(status=-6, stderr="LLVM ERROR"), "its process ended: SIGABRT"),
        (Ending(exception="RuntimeError: illegal address\nadvice"), "RuntimeError: illegal address"),
    ],
)
def test_a_hang_or_a_crash_is_a_failure(rig, tmp_path, monkeypatch, ending, reason):
    monkeypatch.setattr(steps, "call_isolated", lambda *_, timeout: ending)
    assert session.run_benchmark(CARD, tmp_path) == 1
    assert [test.reason for test in load(tmp_path).tests] == [reason] * 6


def test_a_full_gpu_is_no_fault_of_the_kernel(rig, tmp_path, monkeypatch):
    def lack_memory(*_):
        raise torch.cuda.OutOfMemoryError

    rig.function = lack_memory
    with pytest.raises(UnableError, match="too little free memory"):
        session.run_benchmark(CARD, tmp_path)


def test_a_benchmark_that_is_killed_keeps_its_figures_and_blames_no_kernel(rig, tmp_path, monkeypatch):
    def kill_the_second(function, measuring, problems, *rest, timeout):
        return (
            Ending(function(measuring, problems, *rest)) if problems[0].dtype == "f16" else Ending(status=-9)
        )

    with monkeypatch.context() as killing, pytest.raises(UnableError, match="SIGKILL"):
        killing.setattr(steps, "call_isolated", kill_the_second)
        session.run_benchmark(CARD, tmp_path)
    assert (len(load(tmp_path).bench), judge(load(tmp_path)).headline) == (2, "INCOMPLETE")
    monkeypatch.setattr(session, "time", SimpleNamespace(monotonic=itertools.count().__next__))
    assert session.run_benchmark(CARD, tmp_path) == judge(load(tmp_path)).exit_code == 0
    assert load(tmp_path).seconds == 3


def test_a_shared_gpu_is_warned_of(rig, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(session, "_has_processes", lambda _: True)
    session.run_benchmark(CARD, tmp_path, dtypes=["f16"])
    assert "another process" in capsys.readouterr().err
    assert load(tmp_path).warnings == [session.SHARED_GPU]


@pytest.mark.parametrize(("slowdown", "fails"), [(1.01, False), (1.1, True)])
def test_compare_sees_a_slowdown_beyond_the_noise(rig, tmp_path, slowdown, fails):
    session.run_benchmark(CARD, tmp_path / "old", dtypes=["f16"])
    rig.seconds *= slowdown
    session.run_benchmark(CARD, tmp_path / "new", {"stages": 2}, dtypes=["f16"])
    assert [(kernel.stages, kernel.blocks) for kernel in rig.kernels] == [(4, 114), (2, 114)]
    changes = compare(load(tmp_path / "old"), load(tmp_path / "new")).changes
    assert any(change.kind == Kind.SLOWER for change in changes) == fails


@pytest.mark.parametrize("found", [Machine(problem="no driver"), Machine((Card("NVIDIA B200", (10, 0)),))])
def test_the_gemm_needs_a_hopper(found, tmp_path, monkeypatch):
    monkeypatch.setattr(command, "machine", lambda: found)
    with pytest.raises(UnableError, match=r"needs sm_90a.*(no driver|B200)"):
        command.bench(tmp_path / "out", only="compile,gemm")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("dtype", problems.DTYPES)
def test_the_checks_take_torchs_product_and_refuse_a_lost_term_or_no_write(dtype):
    problem = Problem(dtype, 32, 48, 64)
    for check, operands in (
        (problems.check_exact, problem.integer_operands(0, "cpu")),
        (problems.check_close, problem.normal_operands(0, "cpu")),
    ):
        a, b, d = operands
        check(operands, problems.cublas_launcher(operands))
        with pytest.raises(WrongResultError, match="is nan"):
            check(operands, lambda: None)
        with pytest.raises(WrongResultError):
            check(operands, lambda a=a, b=b, d=d: multiply(a[..., 1:], b[..., 1:], d))


def test_the_signature_describes_the_operands():
    problem = Problem("e4m3", 32, 48, 64)
    for spec, tensor in zip(measure.signature(problem), problem.normal_operands(0, "cpu"), strict=True):
        assert problems.TORCH_TYPES[spec.dtype] == tensor.dtype
        assert (spec.shape, spec.strides) == (tensor.shape, tensor.stride())
    assert tensor.dtype == torch.bfloat16


def test_noise_grows_with_the_scatter_of_the_ratios():
    result = summarise([(1.0, 0.9), (1.0, 1.1)] * 8)
    assert result.ratio == pytest.approx(1.0)
    assert result.noise == pytest.approx(4 * math.sqrt(2) * 1.253 * (0.2 / 1.349) / 4 + 0.02)
