"""The faults that only a GPU has: each costs the one test that met it."""

import pytest
from support.projects import OPT_IN, Project

from cutecheck.base.paths import SUITE_ROOT

pytestmark = pytest.mark.sm_90  # the endless kernel's wait needs it

# Importing and starting CUDA while it collects keeps both out of the tests' short time limit.
HEAD = f"""
import pathlib, sys
sys.path.insert(0, {str(SUITE_ROOT)!r})
import pytest, torch
from cutecheck.run.sanitizer.proof import launch_faulty

pytestmark = pytest.mark.gpu
torch.zeros(1, device="cuda")

def runs_so_far(name):
    with open("runs", "a") as log:
        print(name, file=log)
    return pathlib.Path("runs").read_text().split().count(name)

def healthy(name):
    runs_so_far(name)
    assert torch.arange(5, device="cuda").sum().item() == 10

def test_before(): healthy("before")
def test_illegal_address(): launch_faulty("illegal_address")
def test_between(): healthy("between")
"""
TAIL = """
def test_endless(): launch_faulty("endless")
def test_after(): healthy("after")
def test_fails_once(): assert runs_so_far("once") > 1
def test_last(): healthy("last")
"""
HEALTHY = ("before", "between", "after", "last")


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path, {"conftest.py": OPT_IN, "test_gpu.py": HEAD + TAIL}, pretend=False)


def assert_each_fault_cost_one_test(project, finished):
    failed = {f"test_{name}": "failed" for name in ("illegal_address", "endless", "fails_once")}
    assert finished.outcomes == {f"test_{name}": "passed" for name in HEALTHY} | failed, str(finished)
    assert finished.status == 1 and finished.results.complete, str(finished)
    assert "poisoned" in finished.tests["test_illegal_address"].reason, str(finished)
    assert "illegal" in finished.tests["test_illegal_address"].message.lower(), str(finished)
    assert "timed out" in finished.tests["test_endless"].reason, str(finished)
    assert sorted(project.words("runs")) == sorted([*HEALTHY, "once", "once"]), str(finished)
    repeated = {name: finished.tests[name].repeated for name in failed}
    assert repeated == dict.fromkeys(failed, True) | {"test_fails_once": False}, str(finished)
    assert "test_illegal_address (it repeated alone)" in finished.summary, str(finished)
    assert "test_fails_once (it did not repeat alone)" in finished.summary, str(finished)


def test_each_fault_costs_one_test_under_run(project):
    assert_each_fault_cost_one_test(project, project.run("--case-timeout=6", "-n3", "test_gpu.py"))


def test_each_fault_costs_one_test_under_plain_xdist(project):
    assert_each_fault_cost_one_test(project, project.pytest("--case-timeout=6", "-n3"))


def test_plain_pytest_stops_at_a_poisoned_context_and_says_why(project):
    project.write({"test_gpu.py": HEAD})
    finished = project.pytest()
    assert finished.outcomes == {"test_before": "passed", "test_illegal_address": "failed"}, str(finished)
    assert finished.results.missing == ["test_gpu.py::test_between"], str(finished)
    assert finished.status != 0 and "poisoned" in finished.summary, str(finished)
