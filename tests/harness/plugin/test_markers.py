"""Which card runs which test, and what is said when none can."""

from support.projects import OPT_IN, Project

RUNS = {
    "": "",
    "7.5": "gpu",
    "8.0": "gpu sm_80",
    "8.6": "gpu sm_80",
    "8.9": "gpu sm_80 sm_89",
    "9.0": "gpu sm_80 sm_89 sm_90 sm_90a",
    "10.0": "gpu sm_80 sm_89 sm_90 sm_100 sm_100f sm_100a",
    "10.3": "gpu sm_80 sm_89 sm_90 sm_100 sm_100f",
    "10.1": "gpu sm_80 sm_89 sm_90 sm_100 sm_110a",
    "11.0": "gpu sm_80 sm_89 sm_90 sm_100 sm_110a",
    "12.1": "gpu sm_80 sm_89 sm_90 sm_100 sm_120f",
}
MARKERS = sorted(set(" ".join(RUNS.values()).split()))
SWAPS_CARDS = """
import os, pytest
from cutecheck.host.gpu import machine

@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    os.environ["CARDS"] = item.callspec.params["card"]
    machine.cache_clear()
    return (yield)
"""


def test_each_marker_admits_its_cards_and_implies_gpu(tmp_path):
    tests = f"""
        import pytest
        @pytest.mark.parametrize("card", {list(RUNS)}, ids="on{{}}".format)
        @pytest.mark.parametrize(
            "name", [pytest.param(x, marks=getattr(pytest.mark, x)) for x in {[*MARKERS, "compile"]}]
        )
        def test_it(name, card): pass
    """
    project = Project(tmp_path, {"conftest.py": OPT_IN + SWAPS_CARDS, "test_it.py": tests})
    finished = project.pytest("-m", "gpu")
    assert finished.outcomes == {
        f"test_it[{name}-on{card}]": "passed" if name in admitted.split() else "not_run"
        for card, admitted in RUNS.items()
        for name in MARKERS
    }, str(finished)
    tests = finished.tests
    assert {test.depth for test in tests.values()} == {"run"}
    wrong_card, no_card = tests["test_it[sm_90a-on10.0]"].reason, tests["test_it[gpu-on]"].reason
    assert wrong_card == "needs sm_90a (compute capability 9.0 exactly); found card 0 (10.0)"
    assert no_card == "needs a GPU; found no GPU: no NVIDIA driver is installed"


def test_each_gateway_skips_by_its_own_card(tmp_path):
    """One of them is reached through another, in a folder of its own, as a second machine would be."""
    tests = """
        import pytest
        @pytest.mark.sm_90a
        @pytest.mark.parametrize("n", range(4))
        def test_it(n): pass
    """
    project = Project(tmp_path, {"conftest.py": OPT_IN, "test_it.py": tests})
    far = f"popen//via=hop//chdir={tmp_path / 'far'}//env:CARDS=9.0"
    finished = project.run("--tx", "popen//env:CARDS=8.0", "--px=id=hop//popen", f"--tx={far}", "test_it.py")
    assert finished.status == 0, str(finished)
    seen = {(test.gpu, test.outcome) for test in finished.results.tests}
    assert seen == {("card 0 (8.0)", "not_run"), ("card 0 (9.0)", "passed")}
    assert sorted(finished.results.environment.gpus) == ["card 0 (8.0)", "card 0 (9.0)"]


def test_require_gpu_holds_for_gateways_too(tmp_path):
    tests = "import pytest\n@pytest.mark.sm_80\ndef test_it(): pass"
    project = Project(tmp_path, {"conftest.py": OPT_IN, "test_it.py": tests}, cards="9.0")
    project.run("--require-gpu", "--tx=popen//env:CARDS=7.5", ".").assert_unable("found card 0 (7.5)")
