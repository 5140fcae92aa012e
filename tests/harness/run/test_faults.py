"""An abort, a segfault or a hang costs the one test that met it."""

import os
import signal
import xml.etree.ElementTree as ET

import pytest
import xdist
from packaging.version import Version
from support.projects import OPT_IN, Project, wait_until

HEAD = """
import ctypes, os, pathlib, subprocess, sys, time, types
import pytest

def log(word):
    with open("runs", "a") as file:
        print(word, file=file)
    return pathlib.Path("runs").read_text().split().count(word)

def abort(words):
    os.write(2, words.encode() + b"\\n")
    os.abort()

def hang_with_the_gil():
    ctypes.PyDLL(None).sleep(1000); ctypes.PyDLL(None).sleep(1000)

def poison():
    def synchronize():
        raise RuntimeError("CUDA error: an illegal memory access was encountered")
    sys.modules["torch.cuda"] = types.SimpleNamespace(is_initialized=lambda: True, synchronize=synchronize)
"""
EACH_KIND = """
@pytest.fixture
def breaks_first(): abort("in the set-up")

@pytest.fixture
def breaks_last():
    yield
    abort("in the teardown")

def test_first(): log("first"); os.write(2, b"an earlier test's noise\\n")
def test_abort(): log("abort"); abort("Assertion `rank > 1' failed")
def test_second(): log("second")
def test_segfault(): log("segfault"); ctypes.string_at(8)
def test_hang(): log("hang"); hang_with_the_gil()
def test_third(): log("third")
def test_setup(breaks_first): pass
def test_teardown(breaks_last): log("teardown")
def test_poison(): log("poison"); poison()
@pytest.mark.xfail
def test_exit(): log("exit"); os._exit(0)
def test_last(): log("last")
"""
CAUSES = {
    "abort": ("SIGABRT", "Assertion `rank > 1' failed"),
    "segfault": ("SIGSEGV", "in test_segfault"),
    "hang": ("timed out", "in hang_with_the_gil"),
    "setup": ("SIGABRT", "in the set-up"),
    "teardown": ("SIGABRT", "in the teardown"),
    "poison": ("poisoned", "illegal memory access"),
    "exit": ("exit status 0", ""),
}
HEALTHY = ("first", "second", "third", "last")
STUCK = """
def test_done(): pass
def test_stuck():
    subprocess.Popen(["sleep", "1000"], start_new_session=True)
    log("stuck")
    hang_with_the_gil()
def test_never(): pass
"""


def project_of(tmp_path, tests, opt_in=False, **options):
    return Project(tmp_path, {"conftest.py": OPT_IN if opt_in else "", "test_it.py": HEAD + tests}, **options)


@pytest.mark.parametrize("way", ["run", "pytest -s"])
def test_each_kind_of_fault_fails_the_test_that_met_it(tmp_path, way):
    project = project_of(tmp_path, EACH_KIND, opt_in=way != "run")
    options = ("-n2", "--case-timeout=2", "test_it.py")
    finished = project.run(*options) if way == "run" else project.pytest("-s", *options)
    expected = {f"test_{x}": "passed" for x in HEALTHY} | {f"test_{x}": "failed" for x in CAUSES}
    assert (finished.status, finished.outcomes) == (1, expected), str(finished)
    assert sorted(project.words("runs")) == sorted({*HEALTHY, *CAUSES} - {"setup"})
    for name, (cause, native) in CAUSES.items():
        test = finished.tests[f"test_{name}"]
        assert cause in test.reason and native in test.message and "noise" not in test.message, test
        assert native in finished.stdout
    assert ("noise" in finished.stderr) == (way == "pytest -s")
    junit = ET.parse(project.out / "junit.xml")
    assert (len(junit.findall(".//testcase")), len(junit.findall(".//failure"))) == (11, 7)


def test_faults_go_on_past_the_number_at_which_xdist_gives_up(tmp_path):
    tests = """
@pytest.mark.parametrize("n", range(60))
def test_it(n):
    log(str(n))
    if n % 12 == 11:
        abort(f"fault {n}.")
"""
    project = project_of(tmp_path, tests)
    finished = project.run("-n1", "test_it.py")
    failed = {name: test for name, test in finished.tests.items() if test.outcome == "failed"}
    assert set(failed) == {f"test_it[{n}]" for n in range(11, 60, 12)}, str(finished)
    assert all(f"fault {name[8:-1]}." in test.message for name, test in failed.items())
    assert sorted(map(int, project.words("runs"))) == list(range(60)) and finished.results.complete


def test_a_mode_that_groups_tests_does_not_run_a_crash_again(tmp_path):
    tests = "def test_a(): log('a')\ndef test_b(): log('b'); abort('')\ndef test_c(): log('c')\n"
    project = project_of(tmp_path, tests)
    project.write({"pytest.ini": "[pytest]\naddopts = -n2 --dist loadfile"})
    finished = project.run(".")
    goes_on = Version(xdist.__version__) >= Version("3.9")
    expected = {"test_a": "passed", "test_b": "failed"} | ({"test_c": "passed"} if goes_on else {})
    assert finished.outcomes == expected and "2 workers" in finished.stdout, str(finished)
    assert project.words("runs") == [name[-1] for name in expected]
    assert ("use --dist load" in finished.summary) != goes_on


def test_exitfirst_stops_at_a_crash(tmp_path):
    tests = "def test_a(): abort('')\ndef test_b(): pass\n"
    finished = project_of(tmp_path, tests).run("-x", "test_it.py")
    assert finished.outcomes == {"test_a": "failed"}, str(finished)
    assert (finished.status, finished.results.missing) == (1, ["test_it.py::test_b"])
    assert "\nFAILED: 1 failed, 1 not reached." in finished.summary and "test_b" not in finished.summary


def test_an_abort_at_import_is_a_load_error_of_its_file(tmp_path):
    finished = project_of(tmp_path, "abort('no such dialect')\n").run("-n2", "test_it.py")
    finished.assert_unable("test_it.py", "SIGABRT")
    [error] = finished.results.errors
    assert "no such dialect" in error.message


def test_without_workers_a_poisoned_context_stops_the_run(tmp_path):
    finished = project_of(tmp_path, "def test_a(): poison()\ndef test_b(): pass\n", opt_in=True).pytest()
    assert (finished.status, finished.outcomes) == (2, {"test_a": "failed"}), str(finished)
    assert "incomplete: the CUDA context is poisoned after test_it.py::test_a" in finished.summary


def test_without_workers_a_hang_ends_the_run_and_is_named(tmp_path):
    finished = project_of(tmp_path, STUCK, opt_in=True).pytest("--case-timeout=1")
    assert finished.status == -signal.SIGKILL and not finished.results.complete
    assert "test_it.py::test_stuck was still running after 1 s" in finished.stderr


def test_a_failure_on_a_gpu_is_run_again_alone(tmp_path):
    tests = """
@pytest.mark.gpu
def test_always(): log("always"); abort("")
@pytest.mark.gpu
def test_once(): assert log("once") > 1
@pytest.mark.compile
def test_on_the_host(): assert not log("host")
"""
    project = project_of(tmp_path, tests, opt_in=True, cards="9.0")
    finished = project.pytest("-n2")
    assert set(finished.outcomes.values()) == {"failed"}, str(finished)
    repeated = {name: test.repeated for name, test in finished.tests.items()}
    assert repeated == {"test_always": True, "test_once": False, "test_on_the_host": None}
    assert sorted(project.words("runs")) == ["always", "always", "host", "once", "once"]
    assert "test_once (it did not repeat alone)" in finished.summary and "it failed again" in finished.stdout


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_stopped_run_keeps_what_finished_and_leaves_no_process(tmp_path, name):
    """Ctrl-C reaches the whole foreground group, and `kill` one process."""
    project = project_of(tmp_path, STUCK)
    project.write({"conftest.py": HEAD + "def pytest_runtest_logstart(): log(str(os.getpid()))"})
    process = project.start("cutecheck", "run", f"--out={project.out}", "test_it.py")
    # The controller and the worker have each seen two tests start.
    assert wait_until(lambda: len(project.words("runs")) == 5 or process.poll() is not None)
    (os.killpg if name == "SIGINT" else os.kill)(process.pid, signal.Signals[name])
    finished = project.finish(process, linger=60)
    assert finished.status != 0 and finished.outcomes == {"test_done": "passed"}, str(finished)
    assert not finished.results.complete and len(finished.results.missing) == 2
    if name != "SIGKILL":
        finished.assert_unable(f"interrupted by {name}")
        assert not list((tmp_path / "tmp").glob("cutecheck*"))


def test_workers_end_when_their_controller_is_killed(tmp_path):
    project = project_of(tmp_path, STUCK, opt_in=True)
    process = project.start("pytest", f"--out={project.out}", "-n1")
    assert wait_until(lambda: project.words("runs") or process.poll() is not None)
    process.kill()
    assert not project.finish(process).results.complete
