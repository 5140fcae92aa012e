"""A pass must be earned, nothing that finished is lost, and nothing waits for ever."""

import json
import os
import shlex

import pytest
from support.projects import OPT_IN, Project
from support.sample_results import case, run

from cutecheck.run.outputs import claimed

PASSES = "def test_it(): pass"


@pytest.mark.parametrize(
    ("workers", "ending", "words"),
    [
        ("-n1", "ctypes.string_at, 0", "SIGSEGV"),
        ("-n0", "ctypes.string_at, 0", "SIGSEGV"),
        ("-n1", "os._exit, 1", "exit status 1"),
    ],
)
def test_a_process_that_dies_as_it_exits_fails_the_run(tmp_path, workers, ending, words):
    test = f"import atexit, ctypes, os\ndef test_it(): atexit.register({ending})"
    finished = Project(tmp_path, {"test_it.py": test}).run(workers, ".")
    assert (finished.status, finished.outcomes) == (1, {"test_it": "passed", "exit": "failed"}), str(finished)
    assert words in finished.tests["exit"].reason and "FAILED: 1 failed, 1 passed" in finished.stdout


@pytest.mark.parametrize(
    "files",
    [
        {"conftest.py": "import pytest\ndef pytest_configure(): pytest.exit('no card', returncode=0)"},
        {"conftest.py": "import os; os._exit(0)"},
        {"pytest.ini": "[pytest]\naddopts = --collect-only"},
        {"test_it.py": "import os\ndef test_it(): os._exit(0)"},
        {"test_it.py": "import pytest\ndef test_it(): pytest.skip('no card')"},
    ],
    ids=["pytest.exit", "conftest", "addopts", "test", "skip"],
)
def test_pytests_exit_0_is_not_enough(tmp_path, files):
    project = Project(tmp_path, {"test_it.py": PASSES, **files})
    project.write({"results.json": "yesterday's"}, project.out)
    finished = project.run("-n0", ".")
    assert finished.status == 2 and not finished.results.count()["passed"], str(finished)


CUT_SHORT = {
    "in a teardown": """
        import pytest
        def test_it(request): request.addfinalizer(lambda: pytest.exit("bye", returncode=0))
    """,
    "after a subtest": """
        import pytest
        def test_it(subtests):
            with subtests.test(): pass
            pytest.exit("bye", returncode=0)
    """,
    "by an outcome of a plugin's own": """
        import pytest
        class Plugin:
            @pytest.hookimpl(wrapper=True)
            def pytest_runtest_makereport(self):
                report = yield
                report.outcome = "rerun" if report.failed else report.outcome
                return report
        def test_it(pytestconfig): assert not pytestconfig.pluginmanager.register(Plugin())
    """,
}


@pytest.mark.parametrize("how", CUT_SHORT)
def test_a_test_that_was_cut_short_is_no_pass(tmp_path, how):
    if "subtest" in how and pytest.version_tuple < (9,):
        pytest.skip("subtests came with pytest 9")
    finished = Project(tmp_path, {"test_it.py": CUT_SHORT[how]}).run("-n0", ".")
    finished.assert_unable("the run is incomplete")
    assert finished.results.missing == ([] if "teardown" in how else ["test_it.py::test_it"])


def test_what_is_left_in_the_shell_is_dropped_or_named(tmp_path):
    tests = f"import helper\n{PASSES}\ndef test_no(): helper.check()"
    project = Project(tmp_path, {"test_it.py": tests, "helper.py": "def check(): assert 0"})
    project.environment |= {"PYTHONOPTIMIZE": "1", "CUTECHECK_TARGET": "sm_100a", "PYTEST_ADDOPTS": "-k _no"}
    finished = project.run("-n0", "--lf", ".")
    assert finished.outcomes == {"test_no": "failed"} and not finished.results.environment.target
    assert "may have left tests out: -k _no" in finished.summary and "--last-failed" in finished.summary


def test_plain_pytest_is_not_ended_with_0_before_any_test(tmp_path):
    conftest = f"{OPT_IN}import pytest\ndef pytest_configure(): pytest.exit('no card', returncode=0)"
    finished = Project(tmp_path, {"conftest.py": conftest, "test_it.py": PASSES}).pytest()
    assert (finished.status, finished.results.incomplete_reason) == (2, "no card"), str(finished)


def test_a_listing_that_was_asked_for_exits_0_and_records_nothing(tmp_path):
    project = Project(tmp_path, {"test_it.py": PASSES})
    assert project.run("--co", ".").status == 0 and not list(project.out.iterdir())


def test_a_folder_takes_one_run_at_a_time(tmp_path):
    project = Project(tmp_path, {"conftest.py": OPT_IN, "test_it.py": PASSES})
    with claimed(project.out):
        project.run(".").assert_unable("another run is writing to")
        plain = project.pytest()
    assert plain.status == 4 and "another run" in plain.stderr and not list(project.out.iterdir())


@pytest.mark.parametrize("way", ["run", "pytest"])
def test_what_had_finished_outlives_the_controller(tmp_path, way):
    tests = """
        import os
        from cutecheck.run import outputs
        outputs.WORK_PER_SAVE = 10**9  # as in a long run, which is seldom saved whole
        def test_a(): assert 1 == 2
        def test_b(): pass
        def test_c(): os.kill(os.getpid(), 9)
    """
    finished = getattr(Project(tmp_path, {"conftest.py": OPT_IN, "test_it.py": tests}), way)("-n0", ".")
    assert finished.outcomes == {"test_a": "failed", "test_b": "passed"}, str(finished)
    assert finished.results.missing == ["test_it.py::test_c"] and not finished.results.complete
    if way == "run":
        assert len(json.loads((finished.out / "results.json").read_text())["tests"]) == 2
        assert finished.status == 1 and "pytest ended with SIGKILL" in finished.stdout
        assert "assert 1 == 2" in (finished.out / "junit.xml").read_text()


def test_whatever_a_test_says_reaches_the_controller(tmp_path):
    tests = r"""
        import os, warnings
        NAME = os.fsdecode(b"caf\xe9")
        def test_fails(): raise RuntimeError(NAME)
        def test_warns(): warnings.warn(NAME)
        def test_property(record_property): record_property("kernel", object())
    """
    finished = Project(tmp_path, {"test_it.py": tests}).run(".")
    expected = {"test_fails": "failed", "test_warns": "passed", "test_property": "passed"}
    assert finished.outcomes == expected and finished.results.complete, str(finished)
    assert finished.tests["test_fails"].reason == r"RuntimeError: caf\udce9"


def test_a_crash_in_a_file_whose_name_is_not_utf8_is_not_run_again(tmp_path):
    tests = f"import os\ndef test_crash(): os.abort()\n{PASSES}"
    finished = Project(tmp_path, {os.fsdecode(b"test_caf\xe9.py"): tests}).run(".")
    assert finished.outcomes == {"test_crash": "failed", "test_it": "passed"}, str(finished)


def test_a_controller_that_hangs_between_tests_is_ended(tmp_path):
    conftest = """
        import os, signal, time
        def pytest_runtest_logfinish():
            if "PYTEST_XDIST_WORKER" not in os.environ:
                signal.alarm(signal.alarm(0) and 1)
                time.sleep(1000)
    """
    finished = Project(tmp_path, {"conftest.py": conftest, "test_it.py": PASSES}).run(".")
    assert (finished.status, finished.outcomes) == (2, {"test_it": "passed"}), str(finished)
    assert finished.results.incomplete_reason == "pytest timed out"


def test_a_hang_in_a_conftest_is_a_load_error_that_names_its_line(tmp_path):
    conftest = "import ctypes, signal\nassert signal.alarm(1)\nctypes.PyDLL(None).sleep(1000)"
    finished = Project(tmp_path, {"conftest.py": conftest, "test_it.py": PASSES}).run("--case-timeout=5", ".")
    finished.assert_unable("could not be loaded: timed out", "after 300 s", "conftest.py:3")


def test_a_hang_as_a_worker_exits_fails_the_run(tmp_path):
    test = """
        import atexit, signal, time
        def hang():
            signal.alarm(signal.alarm(0) and 1)  # brings the limit forward, if there is one
            time.sleep(1000)
        def test_it(): atexit.register(hang)
    """
    finished = Project(tmp_path, {"test_it.py": test}).run(".")
    assert finished.status == 1 and "timed out" in finished.tests["exit"].reason, str(finished)


def test_the_printed_command_repeats_the_failure_in_another_folder(tmp_path):
    conftest = """
        import pytest
        def pytest_addoption(parser): parser.addoption("--size")
        def pytest_runtest_setup(item): item.config.getoption("--size") or pytest.skip("needs a size")
    """
    project = Project(tmp_path, {"conftest.py": conftest, "test_it.py": f"{PASSES}\ndef test_no(): assert 0"})
    first = project.run("-n0", "--size", "large", ".")
    record = (project.out / "results.json").read_text()
    again = project.finish(project.start(*shlex.split(first.tests["test_no"].rerun)))
    assert again.status == 1 and "FAILED: 1 failed." in again.summary, str(again)
    assert (project.root / "cutecheck-rerun/results.json").exists()
    assert (project.out / "results.json").read_text() == record


def test_a_failure_is_printed_in_an_ascii_locale(tmp_path):
    project = Project(tmp_path)
    for name, tests in (("old", [case("a")]), ("new", [case("a", "failed", "caf\xe9")])):
        (project.root / name).mkdir()
        run(*tests).save(project.root / name)
    project.environment |= {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    finished = project.finish(project.start("cutecheck", "compare", "old", "new"))
    assert finished.status == 1 and r"caf\xe9" in finished.stdout, str(finished)
