"""`cutecheck run` on the suite: what it records, and what it refuses."""

import platform
import re
from pathlib import Path

import pytest
from support.projects import Project

from cutecheck.base.errors import UnableError
from cutecheck.base.paths import SUITE_ROOT
from cutecheck.host import gpu
from cutecheck.host.release import release
from cutecheck.run.selection import resolve

PASSES = {"test_it.py": "def test_it(): pass"}


def test_a_run_from_an_empty_folder_records_tests_kernels_and_environment(tmp_path):
    project = Project(tmp_path, pretend=False)
    project.environment["CUDA_VISIBLE_DEVICES"] = ""
    arguments = ["tests/mma_sync/test_universal.py", "-k", "f64", "-n1"]
    finished = project.run(*arguments)
    results = finished.results
    assert finished.status == 0 and results.complete, str(finished)
    outcomes = {test.depth: test.outcome for test in results.tests}
    assert outcomes == {"layout": "passed", "compile": "passed", "run": "not_run"}
    assert all(test.id.startswith("tests/mma_sync/test_universal.py::") for test in results.tests)
    found = results.environment
    assert (found.dsl, found.cuda) == (release().version, release().cuda)
    assert (found.python, found.torch, found.gpus) == (platform.python_version(), gpu.torch_build()[0], [])
    assert (results.selection.args, results.selection.project) == (arguments, "")
    [kernel] = results.kernels.values()
    assert re.fullmatch("[0-9a-f]{64}", kernel.ptx_sha256) and kernel.registers
    assert f"Nothing ran on a GPU: {found.no_gpu}" in finished.summary
    assert finished.summary.count(found.no_gpu) == 1
    assert {path.name for path in project.out.iterdir()} == {"results.json", "junit.xml", "report.html"}
    assert not list(project.root.iterdir())
    assert "cutecheck's own suite" in finished.stdout.splitlines()[0] and "own suite" in finished.summary


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["test_it.py", "-k", "nothing"], "no test matches"),
        (["test_it.py::test_missing"], "test_missing|no test matches"),
        (["test_it.py", "--no-such-flag"], "unrecognized arguments: --no-such-flag"),
        (["test_it.py", "-m", "and and"], "expression|no test matches"),
        (["test_it.py", "--case-timeout", "0"], "above 0"),
        (["test_it.py", "--require-gpu"], "no NVIDIA driver"),
        (["test_it.py", "--out", "test_it.py/out"], "can't write to the folder"),
        (["tests/missing"], "no test file or folder tests/missing"),
    ],
    ids=lambda value: value[-1] if isinstance(value, list) else "",
)
def test_bad_input_is_refused_in_a_line_and_costs_no_results(tmp_path, arguments, words):
    project = Project(tmp_path, PASSES)
    project.write({"results.json": "an earlier run's"}, project.out)
    finished = project.run(*arguments)
    finished.assert_unable()
    assert re.search(words, finished.stderr), str(finished)
    assert (project.out / "results.json").read_text() == "an earlier run's"


def test_a_file_that_skips_itself_is_no_match(tmp_path):
    project = Project(tmp_path, {"test_it.py": "import pytest; pytest.importorskip('missing')"})
    project.run(".").assert_unable("no test matches")


def test_an_output_that_cannot_be_replaced_is_refused_before_any_test(tmp_path):
    project = Project(tmp_path, {"test_it.py": "def test_it(): open('ran', 'w').write('yes')"})
    (project.out / "junit.xml").mkdir(parents=True)
    project.run(".").assert_unable("can't write", "junit.xml")
    assert not project.words("ran")


def test_paths_are_the_users_if_they_exist_and_else_the_suites(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    wgmma = str(SUITE_ROOT / "tests/wgmma")
    assert resolve(["tests/wgmma", "-vk", "n8"]).args == [wgmma, "-vk", "n8"]
    assert resolve(["--ignore=tests/wgmma"]).args[0] == f"--ignore={wgmma}"
    (tmp_path / "tests").mkdir()
    assert not resolve(["tests"]).is_suite
    assert resolve(["-k", "tests"]).is_suite and resolve(["tests/wgmma"]).is_suite
    assert (
        resolve(["-k", "tests", "tests"]).paths
        == resolve(["--theirs", "3", "tests"]).paths
        == [Path("tests")]
    )
    assert resolve(["--log-file", "tests"]).is_suite and resolve(["--cov", "tests", "tests/wgmma"]).is_suite
    with pytest.raises(UnableError, match=r"^argument -k: expected one argument$"):
        resolve(["-k"])
    with pytest.raises(UnableError, match="can't share a run"):
        resolve(["tests", "tests/wgmma"])
