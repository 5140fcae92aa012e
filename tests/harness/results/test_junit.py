"""junit.xml reads like pytest's own, and nothing that went wrong is left out of it."""

import subprocess
import sys
from xml.etree import ElementTree

import pytest
from support.sample_results import case, run

from cutecheck.results.record import LoadError
from cutecheck.results.report.junit import as_junit

PYTEST_MODULE = """
import pytest
def test_passes(): pass
class TestGroup:
    @pytest.mark.parametrize("name", ["a/b.py::c[d]"])
    def test_fails(self, name): pytest.fail("wrong")
def test_skips(): pytest.skip("no GPU")
def test_known(): pytest.xfail("a bug")
"""


def suite_of(results):
    return ElementTree.fromstring(as_junit(results).encode()).find("testsuite")


def shape(suite):
    counts = [suite.get(name) for name in ("tests", "failures", "errors", "skipped")]
    cases = [
        (
            one.get("classname"),
            one.get("name"),
            [(mark.tag, mark.get("type"), mark.get("message")) for mark in one if mark.tag != "properties"],
        )
        for one in suite.findall("testcase")
    ]
    return counts, cases


def test_it_has_the_shape_of_pytests_own(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub/test_it.py").write_text(PYTEST_MODULE)
    subprocess.run(
        [sys.executable, "-m", "pytest", "--junitxml=theirs.xml"], cwd=tmp_path, capture_output=True
    )
    ours = run(
        case("sub/test_it.py::test_passes"),
        case("sub/test_it.py::TestGroup::test_fails[a/b.py::c[d]]", "failed", "Failed: wrong"),
        case("sub/test_it.py::test_skips", "not_run", "no GPU"),
        case("sub/test_it.py::test_known", "known_bug", "a bug"),
    )
    assert shape(suite_of(ours)) == shape(ElementTree.parse(tmp_path / "theirs.xml").find("testsuite"))


@pytest.mark.parametrize(
    ("results", "message"),
    [
        (run(case("a"), complete=False, incomplete_reason="Ctrl-C"), "the run is incomplete: Ctrl-C"),
        (run(case("a"), errors=[LoadError("conftest.py", "ImportError: x")]), "ImportError: x"),
        (run(case("a"), missing=["test_x.py::test_lost"]), "collected, but never reported"),
        (
            run(complete=False, incomplete_reason="-x", stopped=True, missing=[*"ab"]),
            "the run is incomplete: -x",
        ),
        (run(), "no test ran: none was selected"),
        (run(case("a", "not_run", "no GPU")), "no test ran: no GPU"),
    ],
)
def test_a_run_that_could_not_do_its_job_has_an_error(results, message):
    suite = suite_of(results)
    assert suite.get("errors") == "1"
    assert suite.find("testcase/error").get("message") == message


def test_any_text_stays_text():
    text = "\x1b[31m]]></failure>\0\x07\udc80\uffff & é"
    test = suite_of(run(case(text, "failed", text, message=text, rerun="again"))).find("testcase")
    shown = r"]]></failure>\x00\x07\udc80\uffff & é"
    assert test.get("name") == f"test_mma[{shown}]"
    assert test.find("failure").get("message") == shown
    assert test.find("failure").text == f"{shown}\n\nTo run it again: again"


def test_the_target_and_each_depth_are_properties():
    results = run(case("a", depth="host"))
    results.environment.target = "sm_100a"
    found = {one.get("name"): one.get("value") for one in suite_of(results).iter("property")}
    assert found == {"dsl": "4.9.0", "target": "sm_100a", "depth": "host"}
