"""xdist deals tests to a replacement worker that still collects, and may be winding the run up by then."""

import pytest
import xdist
from packaging.version import Version
from support.projects import Project

# Each worker logs its steps, and waits for those of others, so that the order is the same in every run.
STEPS = """
import os, pathlib, time

WORKER = os.environ.get("PYTEST_XDIST_WORKER")

def reach(step):
    pathlib.Path(step).touch()

def wait_for(step):
    while not pathlib.Path(step).exists():
        time.sleep(0.01)

def abort(words):
    os.write(2, words.encode() + b"\\n")
    os.abort()
"""
# gw2 replaces gw0, and is dealt test_held when gw1 dies. That is the last test, so the run winds up.
HOLDS_THE_LAST_TEST = """
from steps import *

if WORKER == "gw2":
    reach("gw2 collects")
    wait_for("gw3 starts")
    {while_collecting}

def test_first(): abort("first")
def test_held(): abort("held")
def test_other(): pass
def test_last(): wait_for("gw2 collects"); abort("last")
"""
# gw3 and gw4 replace two workers. gw4 is dismissed as it starts, and reports after a crash reopens the run.
DISMISSED = """
from steps import *

reach(f"{WORKER} starts")
wait_for({"gw3": "gw4 starts", "gw4": "gw3 ends", "gw5": "gw4 ends"}.get(WORKER, "."))

def pytest_collection_modifyitems():
    reach(f"{WORKER} collects")
    wait_for("gw5 starts" if WORKER == "gw4" else ".")

def pytest_unconfigure(): reach(f"{WORKER} ends")
"""


def run_with_a_late_worker(tmp_path, mode, while_collecting=""):
    files = {
        "steps.py": STEPS,
        "conftest.py": "from steps import *\nreach(f'{WORKER} starts')",
        "test_it.py": HOLDS_THE_LAST_TEST.format(while_collecting=while_collecting),
    }
    return Project(tmp_path, files).run("-n2", f"--dist={mode}", "test_it.py")


@pytest.mark.parametrize("mode", ["load", "worksteal"])
def test_its_crash_in_a_test_has_a_cause(tmp_path, mode):
    finished = run_with_a_late_worker(tmp_path, mode)
    held = finished.tests["test_held"]
    assert "SIGABRT" in held.reason and "Native stderr:\nheld" in held.message, str(finished)
    assert finished.status == 1 and finished.results.complete and not finished.results.errors


def test_its_crash_at_an_import_is_not_the_fault_of_a_test_that_it_holds(tmp_path):
    finished = run_with_a_late_worker(tmp_path, "load", "abort('no such dialect')")
    assert finished.results.missing == ["test_it.py::test_held"], str(finished)
    [error] = finished.results.errors
    assert "no such dialect" in error.message and finished.status != 0


@pytest.mark.skipif(Version(xdist.__version__) < Version("3.9"), reason="loadfile stops at the first crash")
def test_a_dismissed_worker_does_not_break_a_run_that_a_crash_reopened(tmp_path):
    bodies = {"a": "abort('')", "b": "abort('')", "c": "wait_for('gw4 collects'); abort('')"}
    files = {f"test_{x}.py": f"from steps import *\ndef test_{x}(): {body}" for x, body in bodies.items()}
    project = Project(tmp_path, {"steps.py": STEPS, "conftest.py": DISMISSED, **files})
    finished = project.run("-n3", "--dist=loadfile", ".")
    assert finished.outcomes == {f"test_{x}": "failed" for x in bodies}, str(finished)
    assert finished.status == 1 and finished.results.complete and "INTERNALERROR" not in str(finished)


def test_workers_that_all_die_as_they_finish_are_not_replaced_without_end(tmp_path):
    """The eighth and later ones live, so that the run ends either way."""
    conftest = """
        from steps import *

        def pytest_sessionfinish():
            if WORKER and int(WORKER[2:]) < 7:
                abort("as it finishes")
    """
    files = {"steps.py": STEPS, "conftest.py": conftest, "test_it.py": "def test_it(): pass"}
    finished = Project(tmp_path, files).run("-n1", "test_it.py")
    assert finished.outcomes == {"test_it": "passed", "exit": "failed"}, str(finished)
    assert finished.status == 1 and "gw2" not in finished.stdout, str(finished)
