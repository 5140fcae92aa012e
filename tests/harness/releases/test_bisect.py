"""`cutecheck bisect`: the search, and what counts as good or bad."""

import itertools
import re
from pathlib import Path

import pytest
from support.fake_library import FILES, MISCOMPILES, WONT_LOAD, WORKS, files_in, library
from support.fake_releases import cutecheck, publish, results, use_index, write

from cutecheck.base import paths
from cutecheck.base.errors import UnableError
from cutecheck.cli.passed_on import choose_job
from cutecheck.releases.bisect import Trial, Verdict, aloud, find_boundary, narrow
from cutecheck.releases.judges import JobJudge, ScriptJudge
from cutecheck.releases.names import parse
from cutecheck.releases.script import Script, is_script

VERDICTS = {"g": Verdict.GOOD, "b": Verdict.BAD, "?": Verdict.UNKNOWN}


@pytest.fixture(autouse=True)
def shelf(monkeypatch, tmp_path):
    return use_index(monkeypatch, tmp_path)


def judge_of(letters):
    """Release 5.N has the verdict of letter N."""
    return lambda release: Trial(VERDICTS[letters[release.version.minor]], "as told")


def script_judge(script, logs):
    return ScriptJudge(job=script, logs=logs, good=parse("4.0"), bad=parse("6.0"))


def test_the_search_leaves_just_the_releases_that_may_be_the_first():
    releases = [parse(f"5.{minor}") for minor in range(7)]
    for boundary, hidden in itertools.product(range(7), itertools.product((False, True), repeat=6)):
        truth = "g" * boundary + "b" * (7 - boundary)
        letters = "".join(
            "?" if hide else letter for letter, hide in zip(truth, [*hidden, False], strict=True)
        )
        possible = releases[letters.rfind("g") + 1 : letters.index("b") + 1]
        assert narrow(releases, Verdict.BAD, judge_of(letters)) == possible, letters


def test_the_search_halves():
    tried = []
    judge = judge_of("g" * 41 + "b" * 23)
    narrow([parse(f"5.{minor}") for minor in range(64)], Verdict.BAD, lambda x: tried.append(x) or judge(x))
    assert len(tried) == 6


@pytest.mark.parametrize(
    ("letters", "good", "bad", "complaint"),
    [
        ("bbb", "5.0", "5.2", "--good 5.0 is not good"),
        ("ggg", "5.0", "5.2", "--bad 5.2 is not bad"),
        ("gg?", "5.0", "5.2", "--bad 5.2 is not bad"),
        ("g?b", "5.0", "5.2", "leave a range: the first bad one is among 5.1, 5.2"),
        ("ggb", "5.0", "5.0.0", "are both"),
        ("ggb", "5.0", "5.2+cu13", "different CUDA builds"),
    ],
)
def test_no_release_is_named_without_proof(letters, good, bad, complaint, shelf):
    publish(shelf, "5.1")
    with pytest.raises(UnableError, match=complaint):
        find_boundary(parse(good), parse(bad), judge_of(letters), False)


def test_a_script_is_bisected_both_ways_around_releases_that_cant_tell(shelf, tmp_path):
    for version, status in (("5.0", 0), ("5.1", 0), ("5.2", 1), ("5.3", 125), ("5.4", 1), ("5.5", 1)):
        publish(shelf, version, f"status = {status}")
    flip = "{0: 1, 1: 0}.get(status, status) if '--flip' in sys.argv else status"
    write(tmp_path, {"bug.py": f"import sys\nfrom cutlass import status\nsys.exit({flip})"})
    broke = cutecheck("bisect", "bug.py", "--good=5.0", "--bad=latest", cwd=tmp_path)
    assert (broke.returncode, broke.stdout.splitlines()[-1]) == (0, "first bad release: 5.2")
    assert "5.3: can't tell" in broke.stdout
    fixed = cutecheck("bisect", "bug.py", "--flip", "--good=5.5", "--bad=5.0", cwd=tmp_path)
    assert (fixed.returncode, fixed.stdout.splitlines()[-1]) == (0, "first good release: 5.2")


@pytest.mark.parametrize(
    ("body", "seconds", "verdict", "why"),
    [
        ("python -c 'import cutlass; print(cutlass.__version__)'", 60, Verdict.GOOD, ": 5.0"),
        ("exit 3", 60, Verdict.BAD, "exit status 3"),
        ("kill -SEGV $$", 60, Verdict.BAD, "SIGSEGV"),
        ("trap 'exit 0' TERM; sleep 300 & wait", 0.2, Verdict.BAD, "no end after 0.2 s"),
    ],
)
def test_how_a_script_ends(body, seconds, verdict, why, shelf, tmp_path):
    publish(shelf, "5.0")
    script = write(tmp_path, {"check": f"#!/bin/sh\nulimit -c 0\n{body}\n"}) / "check"
    script.chmod(0o755)
    trial = script_judge(Script([str(script)], seconds=seconds), tmp_path)(parse("5.0"))
    assert trial.verdict == verdict and why in trial.why


def test_a_compiler_error_is_given_by_its_diagnostic_and_each_log_is_kept(shelf, tmp_path):
    error = "PTX assembly failed\\nptxas k.ptx, line 3; error   : Illegal modifier\\nAsk the forum."
    publish(shelf, "5.0", "def build(): print('built')")
    publish(shelf, "5.1", f"def build(): raise RuntimeError('{error}')")
    write(tmp_path, {"bug.py": "import cutlass\ncutlass.build()"})
    done = cutecheck("bisect", "bug.py", "--good=5.0", "--bad=5.1", cwd=tmp_path)
    assert "5.1: bad (exit status 1: Illegal modifier)" in done.stdout
    logs = Path(re.search("kept in (.*)", done.stdout)[1])
    assert (logs / "5.0/run.log").read_text() == "built\n" and "forum" in (logs / "5.1/run.log").read_text()


def test_a_release_that_wont_install_or_import_cant_tell(shelf, tmp_path):
    publish(shelf, "5.0", "raise OSError('no library')")
    judge = aloud(
        script_judge(Script([str(write(tmp_path, {"bug.py": "import cutlass"}) / "bug.py")]), tmp_path)
    )
    assert [judge(parse(name)).verdict for name in ("5.0", "5.1")] == [Verdict.UNKNOWN] * 2


def test_tests_are_bisected_with_their_arguments_and_a_load_error_is_bad(shelf, tmp_path):
    for version, source in (("5.0", MISCOMPILES), ("5.1", WONT_LOAD), ("5.2", WORKS)):
        publish(shelf, version, source)
    project = library(tmp_path / "project")
    selection = ["tests/test_scale.py::test_scale", "--factor", "3"]
    done = cutecheck("bisect", "--good=5.0", "--bad=5.2", *selection, cwd=project)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "first bad release: 5.1"), done.stderr
    assert done.stdout.count("cannot import name 'scale'") == 1
    assert files_in(project) == set(FILES)


def test_a_project_that_the_good_release_cant_import_is_named(shelf, tmp_path):
    publish(shelf, "5.0", WORKS)
    write(tmp_path, {"test_it.py": "import absent_package\ndef test_it(): pass"})
    done = cutecheck("bisect", "test_it.py::test_it", "--good=5.0", "--bad=5.2", cwd=tmp_path)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "--good 5.0 is not good" in done.stderr and "No module named 'absent_package'" in done.stderr


@pytest.mark.parametrize(
    ("middle", "verdict"),
    [
        (results(a="passed", b="passed"), Verdict.GOOD),
        (results(a="passed", b="not_run"), Verdict.GOOD),
        (results(a="not_run", b="passed"), Verdict.UNKNOWN),
        (results(a="known_bug"), Verdict.UNKNOWN),
        (results(a="passed", complete=False), Verdict.UNKNOWN),
        (results(b="failed", complete=False), Verdict.BAD),
    ],
)
def test_a_release_is_good_only_if_what_failed_on_the_bad_one_passed(middle, verdict, tmp_path):
    class Canned:
        def run(self, release, folder):
            return release

    judge = JobJudge(Canned(), tmp_path)
    assert judge(results(a="failed", b="passed")).verdict == Verdict.BAD
    assert judge(middle).verdict == verdict


@pytest.mark.parametrize(
    ("name", "source", "expected"),
    [
        ("test_it.py", "import sys\nsys.exit(1)", True),
        ("bug.py", "def test_it(): ...\ntest_it()", True),
        ("test_it.py", "def test_it(): ...\nif __name__ == '__main__': test_it()", False),
        ("test_it.py", "'Shared tests.'\nfrom shared import *\ntest_it = make()", False),
        ("test_it.py", "class Checks(unittest.TestCase):\n    def test_it(self): ...", False),
        ("test_it.txt", ">>> 1\n1", False),
        ("checks.py", "from shared import test_it", False),
        ("checks.py", "import cutlass\ndef check_it(): assert 0", False),
        ("bug.py", "def kernel(): ...\ncompiled = compile(kernel)", True),
        ("check", "#!/bin/sh", True),
        ("it_test.py", "def test_it(): ...\ntest_it()", False),
        ("bug.py", "def test_it(): ...", False),
        ("bug.py", "from shared import Checks\nclass TestIt(Checks): ...", False),
    ],
)
def test_a_file_of_tests_is_not_run_as_a_script(name, source, expected, tmp_path):
    assert is_script(str(write(tmp_path, {name: source}) / name)) == expected


def test_the_ledger_is_found_from_any_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    script = min(paths.LEDGER.glob("*.py"))
    assert choose_job([f"repro/{script.name}"], None, None)[0].path == script
    with pytest.raises(UnableError, match=r"repro/absent\.py"):
        choose_job(["repro/absent.py"], None, None)


def test_a_script_is_refused_where_it_would_pass_without_trying_the_release(tmp_path):
    script = str(write(tmp_path, {"bug.py": "def test(): ...\ntest()"}) / "bug.py")
    with pytest.raises(UnableError, match="is a script"):
        choose_job(["-q", script], None, None)
    write(tmp_path, {"cutlass/__init__.py": ""})
    with pytest.raises(UnableError, match="would answer for every release"):
        choose_job([script], None, None)
