"""The ledger's four outcomes, for a script and for a test that names one."""

import pytest
from support.projects import OPT_IN, Project

from cutecheck.base.paths import SUITE_ROOT

LEDGER_TEST = "tests/bugs/test_ledger.py::test_script"
LINK = "https://example.com/issues/1"
IN_RANGE, OUT_OF_RANGE = ">=4.6", ">=4.6,<4.9"
# A name, its range, what it does, and then its outcome and words of its reason.
SCRIPTS = [
    ("own_shows", IN_RANGE, "exit(1)", "known_bug", "own_shows: It is wrong"),
    ("own_fixed", IN_RANGE, "exit(0)", "failed", "FIXED? own_fixed"),
    ("own_is_back", OUT_OF_RANGE, "exit(1)", "failed", "outside its range"),
    ("own_is_gone", OUT_OF_RANGE, "exit(0)", "passed", ""),
    ("own_cannot_tell", IN_RANGE, "print('no such API'); exit(125)", "not_run", "no such API"),
    ("own_differs", IN_RANGE, "print('OTHER SYMPTOM: 7'); exit(125)", "failed", "another symptom"),
    ("own_raises", IN_RANGE, "1 / 0", "failed", "ZeroDivisionError"),
    ("own_aborts", IN_RANGE, "import os; os.abort()", "failed", "SIGABRT"),
    (
        "own_llvm_exits",
        IN_RANGE,
        "import os; os.write(2, b'LLVM ERROR'); os._exit(1)",
        "failed",
        "LLVM ERROR",
    ),
    (
        "own_library_exits",
        IN_RANGE,
        "import argparse; argparse.ArgumentParser().exit(1)",
        "failed",
        "before it gave its answer",
    ),
    ("own_exits_early", OUT_OF_RANGE, "import os; os._exit(0)", "failed", "before it gave its answer"),
    ("own_says_so", IN_RANGE, "import os; os.write(1, b'BUG: got 0'); os._exit(1)", "known_bug", ""),
]
TESTS = """
import pytest
bug = pytest.mark.known_bug

def test_script(ledger_entry, check_script): check_script(ledger_entry)

@bug("own_shows", match="got 0")
def test_own_symptom(): raise AssertionError("got 0")
@bug("own_shows", match="got 0")
def test_own_other_symptom(): raise AssertionError("got 7")
@bug("own_shows", match="got 0")
def test_own_passes(): pass
@bug("own_is_gone", match="got 0")
def test_own_out_of_range(): raise AssertionError("got 0")
@bug("own_is_gone", match="got 0")
def test_own_right(): pass
@bug("own_misspelt", match="got 0")
def test_own_no_entry(): pass
@bug("own_shows")
def test_own_no_symptom(): raise AssertionError
"""
MARKED = {
    "test_own_symptom": ("known_bug", "own_shows"),
    "test_own_other_symptom": ("failed", "got 7"),
    "test_own_passes": ("failed", "FIXED? own_shows"),
    "test_own_out_of_range": ("failed", "got 0"),
    "test_own_right": ("passed", ""),
    "test_own_no_entry": ("failed", "no such script"),
    "test_own_no_symptom": ("failed", "match="),
}


def script(releases, body):
    fields = {"title": "It is wrong", "upstream": LINK, "dsl": releases, "cuda": ">=12", "gpu": "none"}
    header = "".join(f'# {name} = "{value}"\n' for name, value in fields.items())
    return f'# /// cutecheck\n{header}# symptom = "got 0"\n# ///\n{body}\n'


@pytest.fixture
def project(tmp_path):
    scripts = {f"bugs/{name}.py": script(releases, body) for name, releases, body, *_ in SCRIPTS}
    return Project(tmp_path, {"conftest.py": OPT_IN, "test_it.py": TESTS, **scripts})


def test_each_outcome_is_the_same_with_and_without_workers(project):
    expected = MARKED | {f"test_script[{name}]": rest for name, _, _, *rest in SCRIPTS}
    summaries = set()
    for workers in ("-n0", "-n2"):
        finished = project.pytest("--known=bugs", "-k", "test_own_ or [own_", workers)
        assert finished.outcomes == {name: outcome for name, (outcome, _) in expected.items()}, str(finished)
        assert all(words in finished.tests[name].reason for name, (_, words) in expected.items())
        assert str(project.root / "bugs/own_fixed.py") in finished.tests["test_script[own_fixed]"].reason
        assert finished.status == 1 and f"2  own_shows: It is wrong {LINK}" in finished.summary
        summaries.add(finished.summary)
    assert len(summaries) == 1


def test_the_suite_runs_a_users_folder_and_a_known_bug_exits_0(project):
    outcomes = {"own_shows": "known_bug", "own_is_gone": "passed"}
    finished = project.run("--known", "bugs", *(f"{LEDGER_TEST}[{name}]" for name in outcomes))
    assert (finished.status, finished.outcomes) == (
        0,
        {f"test_script[{name}]": x for name, x in outcomes.items()},
    ), str(finished)
    assert finished.results.known_bugs["own_shows"].upstream == LINK
    assert f"rootdir: {SUITE_ROOT}" in finished.stdout and "[2 items]" in finished.stdout


def test_under_runxfail_a_check_that_met_a_known_bug_fails(project):
    test = """
        from cutecheck.plugin.known_bugs import expect
        def test_it(request): expect(request.node, ["own_shows"])
    """
    project.write({"test_it.py": test})
    assert project.pytest("--known=bugs", "--runxfail").outcomes == {"test_it": "failed"}


def test_plain_pytest_runs_the_scripts_that_it_is_given(tmp_path):
    project = Project(tmp_path, {"conftest.py": OPT_IN, "bugs/shows.py": script(IN_RANGE, "exit(1)")})
    assert project.pytest("--known=bugs", "bugs").outcomes == {"script": "known_bug"}


def test_a_header_that_cannot_be_read_is_refused(project):
    project.write({"bugs/own_bad.py": script("4.6 and later", "")})
    project.run("--known", "bugs").assert_unable("own_bad.py", "`dsl`", "version specifiers")
    plain = project.pytest("--known=bugs")
    assert plain.status == 4 and "own_bad.py: the header's field `dsl`" in plain.stderr, str(plain)


def test_beside_a_projects_tests_its_folder_runs_and_its_failures_are_looked_up(tmp_path):
    tests = """
        import pytest
        @pytest.mark.known_bug("shows", match="got 0")
        def test_marked(): raise AssertionError("got 0")
        def test_ours(): raise ValueError("'nvvm.barrier' op barrier id" + " is missing")
        def test_theirs(): raise ValueError("no flux" + " here")
        def test_other(): raise ValueError("got 7")
    """
    files = {
        "tests/test_it.py": tests,
        "bugs/shows.py": script(IN_RANGE, "exit(1)").replace("# gpu", '# diagnostic = "no * here"\n# gpu'),
        "bugs/test_fixed.py": script(IN_RANGE, "exit(0)"),
    }
    project = Project(tmp_path, files)
    finished = project.run("--known", "bugs", "tests", "-n1")
    by_id = {test.id: test for test in finished.results.tests}
    assert by_id["bugs/shows.py::script"].outcome == "known_bug", str(finished)
    assert finished.outcomes["test_marked"] == "known_bug"
    notes = {
        name: " ".join(finished.tests[name].notes) for name in ("test_ours", "test_theirs", "test_other")
    }
    assert "arch_barrier_without_id" in notes["test_ours"]
    assert f"test_ours: {notes['test_ours']}" in finished.summary
    assert "known bug shows" in notes["test_theirs"] and not notes["test_other"]
    again = project.run("--known", "bugs", "bugs/test_fixed.py::script", "-n0")
    assert [test.reason[:17] for test in again.results.tests] == ["FIXED? test_fixed"], str(again)
