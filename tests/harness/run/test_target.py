"""--target: the run stands in for a card that is not here."""

import pytest
from support.projects import OPT_IN, Project

TESTS = """
    import os, pytest
    from cutecheck.host.gpu import machine

    def test_compiles_for_it():
        assert machine().target_for("sm_80") == os.environ["CUTE_DSL_ARCH"] == "sm_100a"
    @pytest.mark.gpu
    def test_launches(): pass
    def test_fails(): assert 0
"""
ACCEPTS_ANY = "\nfrom cutecheck.host import targets; targets.compilable = lambda names: names or ['sm_80']"


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path, {"conftest.py": OPT_IN, "test_it.py": TESTS}, cards="9.0")
    with (tmp_path / "path/sitecustomize.py").open("a") as file:
        print(ACCEPTS_ANY, file=file)
    return project


@pytest.mark.parametrize(("way", "flag"), [("run", "--target"), ("pytest", "--cutecheck-target")])
def test_the_workers_stand_in_for_the_target_and_the_results_name_it(project, way, flag):
    finished = getattr(project, way)(f"{flag}=SM_100a", "-n1", ".")
    expected = {"test_compiles_for_it": "passed", "test_launches": "not_run", "test_fails": "failed"}
    assert finished.outcomes == expected, str(finished)
    assert (finished.results.environment.target, finished.results.environment.gpus) == ("sm_100a", [])
    assert "as on a card for sm_100a" in finished.summary
    assert f"{flag}=sm_100a" in finished.tests["test_fails"].rerun.lower()


def test_neither_a_projects_own_flag_nor_a_leftover_variable_is_our_target(project):
    project.write({"conftest.py": f"{OPT_IN}def pytest_addoption(parser): parser.addoption('--target')"})
    project.environment["CUTECHECK_TARGET"] = "sm_100a"
    finished = project.pytest("--target=cuda", "-k", "launches")
    assert finished.outcomes == {"test_launches": "passed"}, str(finished)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--target=hopper", "."], "not 'hopper': sm_80"),
        (["--target=sm_80", "--sanitize=memcheck", "."], "your own tests see no card"),
        (["--target=sm_100a", "--require-gpu"], "no usable GPU: --target sm_100a"),
    ],
)
def test_what_cannot_be_is_refused(project, arguments, words):
    project.run(*arguments).assert_unable(words)
