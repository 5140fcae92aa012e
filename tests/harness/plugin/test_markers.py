"""Which card runs which test, and what is said when none can."""

import ctypes

import pytest
from support.projects import OPT_IN, Project

from cutecheck.base.errors import UnableError
from cutecheck.host import gpu

RUNS = {
    "": "",
    "7.5": "gpu",
    "8.0": "gpu sm_80",
    "8.6": "gpu sm_80",
    "8.9": "gpu sm_80 sm_89",
    "9.0": "gpu sm_80 sm_89 sm_90 sm_90a",
    "10.0": "gpu sm_80 sm_89 sm_90",
    "12.0": "gpu sm_80 sm_89 sm_90",
}
MARKERS = RUNS["9.0"].split()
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


class Driver:
    """What `gpu` calls of libcuda."""

    def __init__(self, capability=(9, 0), status=0, version=13000):
        self.cuInit = lambda flags: status
        self.cuDeviceGetCount = lambda out: self.answer(out, 1)
        self.cuDriverGetVersion = lambda out: self.answer(out, version)
        self.cuDeviceGetAttribute = lambda out, which, card: self.answer(out, capability[which - 75])
        self.cuDeviceGetName = lambda name, size, card: setattr(name, "value", b"Card")
        self.cuDeviceGetUuid = lambda uuid, card: 0

    def answer(self, reference, value):
        reference._obj.value = value


@pytest.mark.parametrize(
    ("driver", "torch_cuda", "words"),
    [
        (None, "13.0", "no usable GPU: no NVIDIA driver is installed$"),
        (Driver(), "", "torch 2.13.0 is a CPU-only build, so it can't use the Card"),
        (Driver((7, 5)), "13.0", r"Card \(7.5\) is too old"),
        (Driver(status=100), "13.0", "sees no card"),
        (Driver(status=803), "13.0", "does not start"),
        (Driver(version=12080), "13.0", "built for CUDA 13.0, and the driver stops at CUDA 12"),
    ],
)
def test_require_gpu_tells_the_causes_apart(monkeypatch, driver, torch_cuda, words):
    load = ctypes.CDLL
    monkeypatch.setattr(ctypes, "CDLL", lambda name: driver or load("libmissing.so"))
    monkeypatch.setattr(gpu, "torch_build", lambda: ("2.13.0", torch_cuda))
    with pytest.raises(UnableError, match=words):
        gpu.machine.__wrapped__().require()
