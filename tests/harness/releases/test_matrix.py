"""`cutecheck matrix`, on a small library and stand-ins for the DSL."""

import re
import shlex
import signal
import subprocess
import time
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from support.fake_library import FILES, MISCOMPILES, WONT_LOAD, WORKS, files_in, library
from support.fake_releases import (
    cutecheck,
    dsl_folder,
    invocation,
    lacking,
    publish,
    results,
    use_index,
    write,
)

from cutecheck.base.errors import UnableError
from cutecheck.plugin.fixtures import _export_command
from cutecheck.releases.job import Job
from cutecheck.releases.matrix import MOST_ROWS, exit_code, run_matrix, table
from cutecheck.releases.names import parse, parse_list
from cutecheck.results.record import load


@pytest.fixture(autouse=True)
def shelf(monkeypatch, tmp_path):
    return use_index(monkeypatch, tmp_path)


@pytest.fixture
def project(tmp_path):
    return library(tmp_path / "project")


def test_a_library_is_told_where_it_works_and_why_not_elsewhere(shelf, project):
    for version, source in (("5.0.0", WORKS), ("5.2.0", WONT_LOAD), ("5.3.0rc1", MISCOMPILES)):
        publish(shelf, version, source)
    done = cutecheck("matrix", "--dsl=5.0.0,5.1.0,5.2.0,latest", "--pre", "--out=out", "tests", cwd=project)
    assert done.returncode == 1, done.stderr
    lines = [" ".join(line.split()) for line in done.stdout.splitlines()]
    assert "5.0.0: 2 passed [DSL 5.0.0, CUDA 12.1]" in lines
    assert any(line.startswith("5.1.0: could not run: can't install") for line in lines)
    assert "5.0.0 5.2.0 5.3.0rc1 tests that differ" in lines
    assert "passed load error failed tests/test_scale.py::test_scale" in lines
    [error] = load(project / "out/5.2.0").errors
    assert error.reason.startswith("ImportError: cannot import name 'scale'")
    assert "cannot import name" in (project / "out/report.html").read_text()
    assert {name for name in files_in(project) if not name.startswith("out/")} == set(FILES)


def test_two_builds_of_one_release_share_no_kernel_and_a_failure_can_be_rerun(project, tmp_path, monkeypatch):
    monkeypatch.setenv("LIBRARY_CACHE", str(tmp_path))
    builds = dsl_folder(tmp_path / "a/dsl", source=WORKS), dsl_folder(tmp_path / "b/dsl", source=MISCOMPILES)
    options = [f"--dsl={builds[0]},{builds[1]}", "--env", "LIBRARY_CACHE={env}/kept", "--out=out"]
    done = cutecheck("matrix", *options, "tests", "-m", "not slow", cwd=project)
    assert done.returncode == 1 and "compiled nothing" not in done.stdout
    [failure] = load(project / "out/dsl-2").tests
    again = cutecheck(*shlex.split(failure.rerun)[1:], cwd=project)
    assert again.returncode == 1 and f"{builds[1]}: 1 failed" in again.stdout


def test_a_cache_that_answers_for_the_build_gets_a_warning(project, tmp_path, monkeypatch):
    monkeypatch.setenv("LIBRARY_CACHE", str(write(tmp_path / "kept", {"5.0.0": "2"})))
    done = cutecheck(
        "matrix", "--dsl", dsl_folder(tmp_path / "dsl", source=MISCOMPILES), "tests", cwd=project
    )
    assert "warning: the test processes compiled nothing" in done.stdout


def test_a_project_that_no_release_loads_is_not_a_regression(shelf, project):
    publish(shelf, "5.0.0", WONT_LOAD)
    done = cutecheck("matrix", "--dsl=5.0.0", "tests", cwd=project)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "cannot import name 'scale'" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--dsl=5.0.0", "tests/test_absent.py"], "tests/test_absent.py"),
        (["--dsl=5.0.0", "--env=CACHE", "tests"], "--env takes NAME=VALUE"),
        (["--dsl=5.0.0,./absent", "tests"], "./absent"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(arguments, cause, project):
    done = cutecheck("matrix", *arguments, cwd=project)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert cause in done.stderr and files_in(project) == set(FILES)


@pytest.mark.parametrize(
    "number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda number: number.name
)
def test_a_stopped_matrix_ends_its_tests_and_never_looks_clean(number, tmp_path):
    waits = "import os, time\ndef test_it():\n    os.symlink(str(os.getpid()), 'pid')\n    time.sleep(300)"
    project = write(tmp_path / "project", {"test_it.py": waits})
    command, variables = invocation(
        "matrix", "--dsl", dsl_folder(tmp_path / "dsl"), "--out=out", "test_it.py"
    )
    with subprocess.Popen(command, cwd=project, env=variables, preexec_fn=obey_interrupts) as process:
        while not (project / "pid").is_symlink() and process.poll() is None:
            time.sleep(0.05)
        worker = psutil.Process(int((project / "pid").readlink().name))
        scratch = Path(worker.environ()["TMPDIR"])
        process.send_signal(number)
        assert process.wait(120) in (128 + number, -signal.SIGKILL)
    worker.wait(60)
    assert (
        not load(project / "out/dsl").complete
        and "<h1>INCOMPLETE" in (project / "out/report.html").read_text()
    )
    assert number == signal.SIGKILL or not scratch.exists()


def obey_interrupts():
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a shell's background job starts with it ignored


@pytest.mark.parametrize(
    ("other", "code"),
    [
        (results(a="passed"), 0),
        (results(a="passed", b="not_run"), 0),
        (results(a="failed"), 1),
        (results(error="ImportError: gone"), 1),
    ],
)
def test_the_exit_code(other, code):
    assert exit_code({"old": results(a="passed"), "new": other}) == code


@pytest.mark.parametrize(
    "bad", [lacking("opt/test_it.py", "test_new.py"), lacking("opt"), results(error="OSError: gone")]
)
def test_a_file_that_no_release_loads_does_not_hide_one_that_broke(bad):
    assert exit_code({"good": lacking("opt/test_it.py"), "bad": bad}) == 1
    with pytest.raises(UnableError, match="could not be loaded"):
        exit_code({"one": bad, "other": bad})


@pytest.mark.parametrize(
    "other",
    [
        "can't install",
        results(a="passed", complete=False),
        results(),
        results(a="not_run"),
        results(a="known_bug"),
    ],
)
def test_a_release_that_did_not_run_to_the_end_is_never_clean(other):
    with pytest.raises(UnableError, match="new"):
        exit_code({"old": results(a="passed"), "new": other})
    assert exit_code({"old": results(a="failed"), "new": other}) == 1


def test_a_long_table_counts_what_it_leaves_out():
    names = ["x" * length for length in range(1, MOST_ROWS + 4)]
    columns = {outcome: results(**dict.fromkeys(names, outcome)) for outcome in ("passed", "failed")}
    assert list(table(columns))[-1] == "and 3 more tests, in the report"


def test_the_page_is_not_green_before_the_last_release_has_ended(tmp_path):
    headlines = []

    class Watching:
        def run(self, build, folder):
            headlines.append(re.search("<h1>(.*)</h1>", (tmp_path / "report.html").read_text())[1])
            return results(a="passed")

    run_matrix(parse_list(["1,2,1"]), Watching(), "tests", tmp_path, False)
    assert headlines == ["INCOMPLETE"] * 2 and "<h1>Passed" in (tmp_path / "report.html").read_text()


def test_a_script_gets_a_row_for_each_release_and_can_be_run_again(shelf, tmp_path):
    for version, status in (("5.0", 0), ("5.1", 1), ("5.2", 125)):
        publish(shelf, version, f"status = {status}")
    source = "import sys, cutlass\ndef test(): print(*sys.argv[1:]); return cutlass.status\nsys.exit(test())"
    write(tmp_path, {"bug.py": source})
    done = cutecheck("matrix", "--dsl=5.0,5.1,5.2", "--out=out", "bug.py", "--", "--out", "x", cwd=tmp_path)
    assert done.returncode == 1 and done.stdout.splitlines()[-5:-1] == [
        "5.0  good        exit status 0: --out x",
        "5.1  bad         exit status 1: --out x",
        "5.2  can't tell  exit status 125: --out x",
        "The symptom, from 5.1: its own exit status 1",
    ]
    read = (tmp_path / "out/report.html").read_bytes()
    again = cutecheck(*shlex.split(load(tmp_path / "out/5.1").tests[0].rerun)[1:], cwd=tmp_path)
    assert "5.1  bad         exit status 1: --out x" in again.stdout
    assert (tmp_path / "out/report.html").read_bytes() == read


def test_a_failures_commands_are_for_the_release_that_failed(shelf, tmp_path, monkeypatch):
    publish(shelf, "5.1")
    found = results(a="failed")
    [test] = found.tests
    test.rerun, test.repro = "cutecheck run id --out cutecheck-rerun", "cutecheck repro id -o bug_a.py"
    test.message = f"wrong\n{test.repro}"
    monkeypatch.setattr(Job, "_run_in", lambda *_: found)
    monkeypatch.chdir(tmp_path)
    Job().run(parse("5.1"), tmp_path / "cutecheck-rerun/5.1")
    assert test.rerun == "cutecheck matrix --dsl 5.1 --out cutecheck-rerun-2 id"
    assert test.repro == test.message.splitlines()[-1] == "cutecheck repro id -o bug_a_5.1.py --dsl 5.1"


def test_repro_runs_on_the_release_that_it_is_given(tmp_path):
    broken = dsl_folder(tmp_path / "dsl", source="raise OSError('the other release')")
    done = cutecheck("repro", "any", "-o", "bug.py", "--dsl", broken, cwd=tmp_path)
    assert done.returncode == 2 and "OSError: the other release" in done.stderr


def test_each_failure_has_a_script_name_of_its_own(pytestconfig):
    names = ["test_ptx[a.b]", "test_ptx[a-b]", f"test_ptx[{'x' * 300}/ $y]"]
    items = [SimpleNamespace(name=name, nodeid=f"t.py::{name}", config=pytestconfig) for name in names]
    scripts = {shlex.split(_export_command(item))[-1] for item in items}
    assert len(scripts) == 3 and all(re.fullmatch(r"bug_ptx_\w{1,70}\.py", script) for script in scripts)


def test_with_tests_the_timeout_is_pytests_own(tmp_path):
    conftest = "def pytest_addoption(parser): parser.addoption('--timeout')"
    test = "def test_it(pytestconfig): assert pytestconfig.option.timeout == '0'"
    project = write(tmp_path / "own", {"conftest.py": conftest, "test_it.py": test})
    done = cutecheck("matrix", "--dsl", dsl_folder(tmp_path / "dsl"), "--timeout=0", "-n0", ".", cwd=project)
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_run_on_another_copy_of_the_dsl_leaves_no_clean_record(tmp_path):
    asked, other = (dsl_folder(tmp_path / name) for name in ("asked", "other"))
    first = next(other.rglob("cutlass")).parent
    test = f"import sys\nsys.path.insert(0, {str(first)!r})\nimport cutlass.cute\ndef test_it(): pass"
    project = write(tmp_path / "own", {"test_it.py": test})
    done = cutecheck("matrix", "--dsl", asked, "--out=out", "-n0", ".", cwd=project)
    assert done.returncode == 2 and "was imported from" in load(project / "out/asked").incomplete_reason
