"""--sanitize: with a stand-in for compute-sanitizer anywhere, and with the real one on a GPU."""

import os

import pytest
from support.projects import Project

from cutecheck.base.paths import SUITE_ROOT
from cutecheck.host.gpu import machine
from cutecheck.run.sanitizer import attach

# It "catches" the planted fault if $CATCHES is set, and otherwise just starts the program.
STAND_IN = """\
#!/bin/sh
[ "$1" = --help ] && exec echo "$USAGE"
echo "$@" >>options
while [ "$1" != --log-file ]; do shift; done
log=$2
shift 2
echo '========= COMPUTE-SANITIZER' >"$log"
case "$*" in
*sanitizer.proof*) echo "========= ${CATCHES:-Error: Device not supported}" >>"$log" ;;
*) exec "$@" ;;
esac
"""
WRITES_A_FINDING = """
    import os

    def test_before():
        pass

    def test_overrun():
        with open(os.environ["CUTECHECK_SANITIZER_LOG"], "a") as log:
            print("========= Invalid __global__ write of size 4 bytes", file=log)

    def test_abort():
        test_overrun()
        os.abort()

    def test_after():
        pass
"""
FAULTY_KERNELS = f"""
    import sys
    import pytest, torch
    sys.path.insert(0, {str(SUITE_ROOT)!r})
    from cutecheck.run.sanitizer.proof import launch_faulty

    @pytest.mark.parametrize("fault", ["none", "overrun", "race", "wrong_mask", "unwritten", "none at all"])
    def test_kernel(fault):
        launch_faulty(fault)
"""


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path, {"test_it.py": WRITES_A_FINDING}, cards="9.0")
    project.write({"compute-sanitizer": STAND_IN}, tmp_path / "bin")
    (tmp_path / "bin/compute-sanitizer").chmod(0o755)
    project.environment["PATH"] = f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}"
    return project


def test_a_finding_fails_its_test_alone(project):
    project.environment |= {"CATCHES": "Invalid __global__ write", "USAGE": "--check-tensor-ops arg (=no)"}
    finished = project.run("--sanitize=memcheck", "test_it.py")
    outcomes = {
        "test_before": "passed",
        "test_overrun": "failed",
        "test_abort": "failed",
        "test_after": "passed",
    }
    assert (finished.status, finished.outcomes) == (1, outcomes), str(finished)
    for name in ("test_overrun", "test_abort"):
        assert "memcheck: Invalid __global__ write of size 4" in finished.tests[name].reason
    assert project.words("options").count("--check-tensor-ops") == project.words("options").count("--tool")


def test_a_sanitizer_that_cannot_attach_is_never_a_pass(project):
    project.run("--sanitize=racecheck", "test_it.py").assert_unable("can't attach", "Device not supported")
    assert "--tool" in project.words("options") and "--check-tensor-ops" not in project.words("options")


def test_no_gpu_and_an_unknown_tool_are_refused(project):
    project.run("--sanitize=memchek", "test_it.py").assert_unable("memchek", "racecheck")
    project.environment["CARDS"] = ""
    project.run("--sanitize=memcheck", "test_it.py").assert_unable("no GPU")


def test_a_missing_sanitizer_is_named(monkeypatch):
    monkeypatch.setattr(attach, "find_program", lambda _: None)
    with pytest.raises(attach.UnableError, match="compute-sanitizer is missing"):
        attach.program()


def test_a_late_finding_still_fails_the_run(tmp_path):
    (tmp_path / "memcheck-1.sanitizer").write_text(
        "========= COMPUTE-SANITIZER\n========= ERROR SUMMARY: 0\n"
    )
    (tmp_path / "racecheck-2.sanitizer").write_text("========= Warning: Race reported between\n")
    [late] = attach.unclaimed_findings(tmp_path)
    assert (late.outcome, late.reason) == ("failed", "racecheck: Warning: Race reported between")


@pytest.mark.parametrize("tool", attach.TOOLS)
def test_each_tool_pins_its_fault_on_the_test(tmp_path, tool):
    if reason := machine().lacks("sm_80"):
        pytest.skip(reason)
    fault, words = attach.TOOLS[tool]
    project = Project(tmp_path, {"test_it.py": FAULTY_KERNELS}, pretend=False)
    finished = project.run(f"--sanitize={tool}", "test_it.py", "-k", f"none or {fault}")
    failures = {name: test.message for name, test in finished.tests.items() if test.outcome != "passed"}
    assert len(finished.tests) == 3 and list(failures) == [f"test_kernel[{fault}]"], str(finished)
    assert words in failures[f"test_kernel[{fault}]"]
