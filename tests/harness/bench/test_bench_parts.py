"""The compile, launch and memory parts of the benchmark, with the CPU in the GPU's place."""

import itertools
import json
import sys
from dataclasses import replace
from types import SimpleNamespace

import cutlass
import cutlass.cute as cute
import pytest
import torch
import typer

from cutecheck.base.errors import UnableError
from cutecheck.bench import compile_round, compiles, launches, memory, session, steps
from cutecheck.bench.timing import summarise
from cutecheck.cases.speed.rows import AS_TIMED, GlobalAccesses
from cutecheck.check.build import build, signature
from cutecheck.cli import bench as command
from cutecheck.host import dsl
from cutecheck.host.driver import Card
from cutecheck.host.gpu import Machine
from cutecheck.host.isolate import Ending
from cutecheck.releases.baseline import Archive
from cutecheck.releases.finding import Finding, newest_reference
from cutecheck.results.compare import compare
from cutecheck.results.compare.changes import Kind
from cutecheck.results.record import Environment, Figure, KernelResult, Results, Selection, load
from cutecheck.results.verdict import judge
from cutecheck.standalone.accesses import global_accesses_fault

CARD = Card("NVIDIA H100", (9, 0))
PARTS = ("compile", "launch", "memory")


@pytest.fixture
def rig(monkeypatch):
    """`seconds` is what each part's own side takes, and `broken` what becomes of an item."""
    rig = SimpleNamespace(seconds=dict.fromkeys(PARTS, 1.0), broken={})

    def misbehave(name):
        if isinstance(error := rig.broken.get(name), Exception):
            raise error
        return name in rig.broken

    def run_round(command, *_, **__):
        if any(name in rig.broken for name in command):
            return Ending(status=1, stderr="Traceback (most recent call last):\nValueError: no such layout")
        return Ending(stdout=json.dumps(dict.fromkeys(command[4:], (rig.seconds["compile"], 2.0))))

    def launcher(route, tensors):
        is_wrong = misbehave(route)
        return lambda: [tensor.add_(place + 1 + is_wrong) for place, tensor in enumerate(tensors)]

    def build(kernel, *_):
        is_wrong = misbehave(kernel.operation)

        def function(source, target):
            memory.PEERS[kernel.operation](source, target)
            target.view(-1)[-1] *= 1 + is_wrong / 64

        return SimpleNamespace(function=function, resources=KernelResult("sm_90a", "digest"))

    def call_isolated(function, *arguments, timeout):
        try:
            return Ending(function(*arguments))
        except RuntimeError as error:
            return Ending(exception=f"RuntimeError: {error}")

    def timer(part):
        return lambda *_: summarise([(rig.seconds[part], 2.0)] * 8)

    replaced = {
        compiles: {"run_isolated": run_round},
        launches: {
            "DEVICE": "cpu",
            "launcher": launcher,
            "bare_launcher": object,
            "time_calls": timer("launch"),
        },
        memory: {"DEVICE": "cpu", "SHAPE": (6, 64), "CHECKED_ROWS": 4, "build": build},
        steps: {"call_isolated": call_isolated, "has_ffi": lambda: True},
        session: {"describe": Environment, "_has_processes": lambda _: False, "has_ffi": lambda: True},
    }
    replaced[memory] |= {"dsl_tensor": lambda _, tensor: tensor, "time_side_by_side": timer("memory")}
    for module, values in replaced.items():
        for name, value in values.items():
            monkeypatch.setattr(module, name, value)
    return rig


def measured(folder, exit_code=0):
    assert session.run_benchmark(CARD, folder, parts=PARTS) == exit_code
    return load(folder)


def run_with(*figures):
    return Results("2026-01-01", True, Environment(), Selection(), [], figures=list(figures))


def figure(ratio, part="compile", name="small", on="a CPU"):
    return Figure(part, name, on, 1 / ratio, "a peer", 1.0, ratio, 0.1)


@pytest.mark.parametrize("part", PARTS)
def test_compare_finds_a_slowdown_of_each_kind_and_no_other(rig, tmp_path, part):
    old = measured(tmp_path / "old")
    assert (len(old.figures), judge(old).headline) == (12, "Benchmark only")
    assert compare(old, measured(tmp_path / "same")).exit_code == 0
    rig.seconds[part] *= 1.3
    comparison = compare(old, measured(tmp_path / "slow"))
    slower = {change.subject for change in comparison.changes if change.kind is Kind.SLOWER_FIGURE}
    assert comparison.exit_code == 1
    assert slower == {f"{part} {one.name}" for one in old.figures if one.part == part}
    assert "1.3 s" in (tmp_path / "slow/report.html").read_text()


@pytest.mark.parametrize(
    ("broken", "failed", "words"),
    [
        ({"unrolled": True}, "compile-unrolled", "no such layout"),
        ({"direct": True}, "launch-direct-1-tensor", "counted to [4]"),
        ({"direct": RuntimeError("invalid handle")}, "launch-direct-1-tensor", "invalid handle"),
        ({"copy": RuntimeError("illegal address")}, "memory-copy", "illegal address"),
        ({"sum": True}, "memory-sum", "the element [5]"),
        ({"softmax": True}, "memory-softmax", "the element [5, 63]"),
    ],
)
def test_what_is_wrong_gets_no_figure_and_loses_no_other(rig, tmp_path, broken, failed, words):
    rig.broken = broken
    wrong = measured(tmp_path / "wrong", exit_code=1)
    [test] = wrong.tests
    assert (test.id, len(wrong.figures)) == (f"bench-{failed}", 11) and words in test.reason
    rig.broken = {}
    assert compare(measured(tmp_path / "right"), wrong).exit_code == 1
    assert compare(wrong, load(tmp_path / "right")).exit_code == 0


def test_a_part_that_cannot_run_loses_no_other_and_is_no_pass(rig, tmp_path):
    rig.broken = {"dlpack": UnableError("the GPU is full")}
    with pytest.raises(UnableError, match="the GPU is full"):
        measured(tmp_path)
    assert {one.part for one in load(tmp_path).figures} == {"compile", "memory"}
    assert judge(load(tmp_path)).headline == "INCOMPLETE"


def test_with_no_gpu_the_compiles_are_timed_and_the_rest_is_said_to_be_left_out(rig, tmp_path, monkeypatch):
    monkeypatch.setattr(command, "machine", lambda: Machine(problem="no driver"))
    for _ in range(2):
        with pytest.raises(typer.Exit) as ending:
            command.bench(tmp_path)
    results = load(tmp_path)
    assert (ending.value.exit_code, len(results.figures)) == (0, 4)
    assert ["was not run" in warning for warning in results.warnings] == [True] * 3
    with pytest.raises(UnableError, match="--only takes"):
        command.bench(tmp_path, only="compiles")


@pytest.mark.parametrize(
    ("new", "exit_code"),
    [
        ([figure(0.91), figure(1, name="gemm")], 0),
        ([figure(1)], 1),
        ([figure(0.1, on="another CPU")], 2),
        ([figure(0.1, part="memory")], 2),
    ],
)
def test_figures_are_held_only_against_their_like(new, exit_code):
    assert compare(run_with(figure(1), figure(1, name="gemm")), run_with(*new)).exit_code == exit_code


def test_small_slowdowns_add_up_to_an_alarm_at_night(tmp_path):
    archive = Archive(tmp_path)
    for night, figures in enumerate([[figure(1)], [figure(0.93)], [figure(5, on="another CPU")]]):
        for role in ("pinned", "newest"):
            (tmp_path / str(night) / role).mkdir(parents=True)
            run_with(*figures).save(tmp_path / str(night) / role)
        archive.accept(tmp_path / str(night), keep_figures=True)
    finding = Finding("pinned", results=run_with(figure(0.86)))
    finding.hold_against(archive.baseline("pinned"))
    assert finding.faults == ["REGRESSED: 1 slower time"]
    raised = newest_reference(run_with(figure(1)), run_with(figure(1)), run_with(figure(2)))
    assert raised.figures == [figure(2)]


def test_a_steady_drift_cancels_in_the_launches_ratio(monkeypatch):
    now, calls = [0.0], itertools.count()

    def taking(seconds):
        return lambda: now.append(now[-1] + seconds * (1 + next(calls) / 1e4))

    monkeypatch.setattr(torch.cuda, "synchronize", lambda: None)
    assert launches.time_calls(taking(8e-6), taking(2e-6), lambda: now[-1]).ratio == pytest.approx(0.25, 1e-3)


@cute.jit
def count_on_the_cpu(a: cute.Tensor, b: cute.Tensor):
    a[0] += cutlass.Int32(1)
    b[0] += cutlass.Int32(2)


@pytest.mark.parametrize("route", ["dlpack", "ffi", "direct"])
def test_each_route_reaches_its_tensors(route, monkeypatch):
    if why := dsl.why_host_code_cannot_run():
        pytest.skip(why)
    if route == "ffi":
        pytest.importorskip("tvm_ffi")
    monkeypatch.setitem(launches.FUNCTIONS, 2, count_on_the_cpu)
    tensors = [torch.zeros(4, dtype=torch.int32) for _ in range(2)]
    launches.launcher(route, tensors)()
    assert [int(tensor[0]) for tensor in tensors] == [1, 2]


def test_a_real_round_gives_both_times():
    ending = compiles.run_isolated([sys.executable, "-m", compile_round.__name__, "import", "small"], 300)
    times = json.loads(ending.stdout.splitlines()[-1])
    assert list(times) == ["import", "small"] and all(ours > 0 < peer for ours, peer in times.values())


def test_waiting_counts_and_the_queue_for_a_core_does_not(monkeypatch):
    for after, seconds in (((9, 2, 7), 2), ((9, 2, 4), 5), ((9, 2, 0), 2)):
        monkeypatch.setattr(compile_round, "_clocks", iter([(0, 0, 0), after]).__next__)
        assert compile_round.seconds_of(object) == seconds


def test_a_copy_that_lost_its_vectors_fails_at_the_compile_depth():
    case = AS_TIMED[0]
    ptx = build(replace(case.kernel, alignment=8), signature(case), "sm_80").ptx
    assert "'ld.global 8': 8" in global_accesses_fault(ptx, case.check(GlobalAccesses).expected)
