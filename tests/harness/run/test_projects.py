"""`cutecheck run` on another project's tests."""

import re

import pytest
from support.projects import OPT_IN, Project

from cutecheck.base.paths import SUITE_ROOT

PASSES = "def test_it(): pass"
# It takes over the protocol as QuACK's does: xdist is told that a test is done, and it runs later.
DEFERRING = """
import os, time
import pytest
from _pytest.runner import runtestprotocol

deferred = []

@pytest.hookimpl(tryfirst=True)
def pytest_runtest_protocol(item):
    if "deferred" in item.name:
        deferred.append(item)
        if not os.fork():  # its compile process, which holds every pipe open
            os.setsid()
            time.sleep(1000)
        return True
    if "drains" in item.name and deferred:
        runtestprotocol(deferred.pop(), log=False)

@pytest.hookimpl(wrapper=True)
def pytest_runtestloop():
    result = yield
    while deferred:
        runtestprotocol(deferred.pop(), log=False)
    return result
"""


def test_a_project_keeps_its_rootdir_settings_markers_plugins_and_kernels(tmp_path):
    files = {
        "lib/pytest.ini": """
            [pytest]
            addopts = --strict-markers --strict-config -p their_plugin -p no:cacheprovider -m "not slow"
            python_files = check_*.py
            pythonpath = .
            markers =
                slow
                gpu: theirs, and it needs none
        """,
        "lib/their_plugin.py": """
            import pytest
            def pytest_addoption(parser): parser.addoption("--no-cache-x"); parser.addoption("--full")
            @pytest.fixture
            def built(): return "theirs"
        """,
        "lib/kernels/theirs.py": "",
        "lib/tests/check_it.py": """
            import pytest
            @pytest.mark.gpu
            def test_own_kernels(built):
                import kernels.theirs
                assert built == "theirs"
            @pytest.mark.slow
            def test_slow(): assert False
            @pytest.mark.xfail(reason="their own bug")
            def test_expected(): assert False
            def test_fails(): assert 1 + 1 == 3
        """,
    }
    project = Project(tmp_path, files)
    # As an editable install of cutecheck does.
    with (tmp_path / "path/sitecustomize.py").open("a") as file:
        print(f"\nimport sys; sys.path.append({str(SUITE_ROOT)!r})", file=file)
    finished = project.run("lib/tests")
    expected = {"test_own_kernels": "passed", "test_expected": "known_bug", "test_fails": "failed"}
    assert (finished.status, finished.outcomes) == (1, expected), str(finished)
    failure, results = finished.tests["test_fails"], finished.results
    assert failure.id == "tests/check_it.py::test_fails" and results.selection.project == "lib"
    assert failure.rerun == "cutecheck run lib/tests/check_it.py::test_fails --out=cutecheck-rerun"
    assert results.environment.dsl == "4.9.0" and "compiled nothing" in finished.summary
    left = {str(x.relative_to(project.root)) for x in project.root.rglob("*") if x.is_file()}
    assert {name for name in left if "__pycache__" not in name} == set(files)
    assert not list((tmp_path / "tmp").glob("cutecheck*"))


def test_tests_of_layouts_are_not_expected_to_compile(tmp_path):
    test = f"import pytest\n@pytest.mark.layout\n{PASSES}"
    files = {"conftest.py": OPT_IN, "test_it.py": test}
    finished = Project(tmp_path, files, pretend=False).run("-n0", ".")
    assert (finished.status, finished.results.warnings) == (0, []), str(finished)


def test_a_run_that_compiles_gets_no_warning(tmp_path):
    test = """
        import cutlass.cute as cute

        @cute.jit
        def nothing(): pass

        def test_it():
            try:
                cute.compile(nothing, options="--gpu-arch sm_80")
            except Exception as error:  # older releases compile, and then ask for a driver
                print(error)
    """
    finished = Project(tmp_path, {"test_it.py": test}, pretend=False).run("test_it.py")
    assert (finished.status, finished.results.warnings) == (0, []), str(finished)


@pytest.mark.parametrize(("visible", "dealt"), [("2,0", "2 0"), (None, "0 1 2")])
def test_each_visible_gpu_gets_one_worker(tmp_path, visible, dealt):
    test = """
        import os, pytest
        @pytest.mark.parametrize("n", range(6))
        def test_it(n):
            with open("seen", "a") as file:
                print(os.environ["PYTEST_XDIST_WORKER"] + "=" + os.environ["CUDA_VISIBLE_DEVICES"], file=file)
    """
    project = Project(tmp_path, {"test_it.py": test}, cards="9.0,9.0,9.0")
    project.environment |= {"CUDA_VISIBLE_DEVICES": visible} if visible else {}
    finished = project.run("test_it.py")
    expected = {f"gw{index}={card}" for index, card in enumerate(dealt.split())}
    assert finished.status == 0 and set(project.words("seen")) == expected, str(finished)


BREAKS = "from cutlass.cute import gone\n"


@pytest.mark.parametrize(
    ("files", "where"),
    [
        ({"conftest.py": BREAKS}, "conftest.py"),
        ({"conftest.py": "pytest_plugins = ['lib']", "lib.py": BREAKS}, "pytest's plugins"),
        ({"conftest.py": f"def pytest_configure(): {BREAKS}"}, "pytest's hooks"),
        ({"conftest.py": f"def pytest_collection_modifyitems(): {BREAKS}"}, "pytest's hooks"),
        ({"conftest.py": f"if 'PYTEST_XDIST_WORKER' in __import__('os').environ: {BREAKS}"}, "a worker"),
    ],
    ids=["conftest", "plugin", "configure", "collection-hook", "worker"],
)
def test_a_break_before_any_test_is_recorded_once(tmp_path, files, where):
    finished = Project(tmp_path, {"test_it.py": PASSES, **files}).run(".")
    finished.assert_unable(where, "ImportError", "cannot import name 'gone'")
    [error] = finished.results.errors
    assert error.where == where and "gone" in error.reason
    assert (
        re.fullmatch(rf"(conftest|lib)\.py:1: .*{BREAKS.strip()}", error.line)
        and error.line in finished.stderr
    )
    assert finished.results.complete and finished.results.environment.dsl == "4.9.0"


def test_files_that_break_at_import_are_shown_once_and_the_rest_run(tmp_path):
    files = {"test_a.py": BREAKS, "test_b.py": BREAKS, "test_c.py": PASSES}
    finished = Project(tmp_path, files).run("-n2", ".")
    finished.assert_unable("ImportError: cannot import name 'gone'")
    assert sorted(error.where for error in finished.results.errors) == ["test_a.py", "test_b.py"]
    assert finished.outcomes == {"test_it": "passed"} and finished.summary.count("ImportError") == 1
    assert f"\n    at test_a.py:1: {BREAKS}" in finished.summary


def test_a_plugin_that_fails_the_run_is_not_overruled(tmp_path):
    conftest = "def pytest_sessionfinish(session): session.exitstatus = 1"
    finished = Project(tmp_path, {"conftest.py": conftest, "test_it.py": PASSES}).run(".")
    finished.assert_unable("exit status 1, though no test failed")
    assert not finished.results.complete


def test_tests_lost_by_a_deferring_plugin_are_named(tmp_path):
    tests = "import os\ndef test_deferred(): pass\ndef test_crash(): os.abort()\ndef test_after(): pass"
    project = Project(tmp_path, {"conftest.py": DEFERRING, "test_it.py": tests})
    finished = project.run(".")
    assert finished.outcomes == {"test_crash": "failed", "test_after": "passed"}, str(finished)
    assert finished.results.missing == ["test_it.py::test_deferred"] and not finished.results.complete
    assert "never reported:\n  test_it.py::test_deferred" in finished.summary
    assert "test_deferred" in (project.out / "junit.xml").read_text()


def test_a_deferred_test_that_crashes_gets_the_blame_itself(tmp_path):
    tests = """
        import os
        def test_deferred(): os.abort()
        def test_drains(): pass
        def test_deferred_to_the_end(): os.abort()
    """
    finished = Project(tmp_path, {"conftest.py": DEFERRING, "test_it.py": tests}).run(".")
    failed = dict.fromkeys(("test_deferred", "test_deferred_to_the_end"), "failed")
    assert finished.outcomes == {"test_drains": "passed", **failed}, str(finished)
    assert finished.status == 1 and finished.results.complete
