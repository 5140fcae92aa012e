"""When two runs of a script count as failing in the same way. The errors are real ones, cut short."""

import re
import sys
from pathlib import Path

import pytest
from support.fake_releases import cutecheck, publish, use_index, write

from cutecheck.base.errors import UnableError
from cutecheck.cli.passed_on import choose_job
from cutecheck.host.isolate import Ending, run_isolated
from cutecheck.releases.bisect import Trial, Verdict
from cutecheck.releases.receipt import LAUNCHER, Frame, Receipt, read_receipt
from cutecheck.releases.script import Script, is_script
from cutecheck.releases.script_report import ScriptReport
from cutecheck.releases.symptoms import Run, observe, parse_pattern
from cutecheck.results.record import load

GOOD, BAD, UNKNOWN = Verdict.GOOD, Verdict.BAD, Verdict.UNKNOWN
STATIC = "expects an input with static shape, but got '!cute.layout<\"(8,?):(1,8)\">'"


def seen(status=1, output="", receipt=None, source="", bad_if=None, timed_out=False, name="bug.py"):
    ending = Ending(status=status, timed_out=timed_out, stdout=output)
    return observe(Run(Path(name), source, 9, ending, receipt or Receipt()), parse_pattern(bad_if))


def raised(exception, message, output="", line="f()", **options):
    frames = (Frame("bug.py", "<module>", line),)
    return seen(1, output, Receipt(False, exception, message, frames), **options)


def exited(output, status=1, **options):
    return seen(status, output, Receipt(has_exited=True), **options)


REFUSED = raised("ValueError", "Operation creation failed", f'loc("f()"("/a/e.py":7:4)): error: {STATIC}')
NO_DRIVER = raised(
    "DSLCudaRuntimeError", "\n\x1b[1merror:\x1b[0m cudaErrorInsufficientDriver (error code: 35)"
)
NO_NAME = raised("AttributeError", "module 'cutlass.cute' has no attribute 'f'")
ABORTED, WRONG, OURS = seen(-6), exited("got 3"), exited("BUG: got 3", source="end(125, why)")
PAIRS = {
    "wrapped-anew": (
        REFUSED,
        raised("MLIRError", f"Operation creation failed:\nerror: unknown: {STATIC}"),
        BAD,
    ),
    "wrapped-twice": (
        REFUSED,
        raised("_DSLUserCodeMLIRError", f"\nerror[ARG]: `f` rejected it\n |\nerror: unknown: {STATIC}\n"),
        BAD,
    ),
    "same-banner": (REFUSED, raised("ValueError", "Operation creation failed", "error: other"), UNKNOWN),
    "an-earlier-diagnostic": (
        REFUSED,
        raised("ValueError", "Operation creation failed", f"error: {STATIC}\nerror: other"),
        UNKNOWN,
    ),
    "more-advice": (
        raised("DSLAstPreprocessorError", "DSLAstPreprocessorError: Early exit in `b`\n  File: /a/e.py"),
        raised("DSLUserCodeError", "\nerror[UNSUP_EARLY_EXIT]: Early exit in `b`. A staged if runs whole."),
        BAD,
    ),
    "other-numbers": (
        raised("OSError", "3 at 0x7f3e6570d1d0"),
        raised("OSError", "4 at 0x7faaaaaaaab0"),
        BAD,
    ),
    "other-class": (raised("OSError", "no"), raised("KeyError", "no"), UNKNOWN),
    "other-assert": (raised("AssertionError", ""), raised("AssertionError", "", line="assert g"), UNKNOWN),
    "missing-name": (REFUSED, NO_NAME, UNKNOWN),
    "missing-driver": (NO_DRIVER, NO_DRIVER, UNKNOWN),
    "same-signal": (ABORTED, seen(-6, "other noise"), BAD),
    "other-signal": (ABORTED, seen(-11), UNKNOWN),
    "hang": (seen(-9, timed_out=True), seen(0, timed_out=True), BAD),
    "killed": (seen(-9, timed_out=True), seen(-9), UNKNOWN),
    "passes": (ABORTED, seen(0, "error: handled"), GOOD),
    "own-verdict": (WRONG, exited("got 4", 3), BAD),
    "own-doubt": (WRONG, exited("got 3", 125), UNKNOWN),
    "uncaught": (WRONG, raised("KeyError", "3"), UNKNOWN),
    "llvm-exits-1": (WRONG, seen(1, "LLVM ERROR: out of memory"), UNKNOWN),
    "caught-lack": (WRONG, exited("failed: No module named 'cutlass.memory'"), UNKNOWN),
    "caught-no-gpu": (WRONG, exited("This script needs a GPU"), UNKNOWN),
    "our-codes": (WRONG, exited("BUG: got 'has no attribute'"), BAD),
    "our-codes-unsaid": (WRONG, exited("has no attribute", source="sys.exit(125)"), BAD),
    "a-report-crashes": (WRONG, ABORTED, UNKNOWN),
    "a-report-that-says-bug-crashes": (exited("BUG: got 3"), ABORTED, UNKNOWN),
    "ours-crashes": (OURS, ABORTED, BAD),
    "ours-hangs": (exited("3", source="# /// cutecheck\n"), seen(-9, timed_out=True), BAD),
    "ours-raises": (exited("3", source="raise SystemExit(1 if f else 125)"), raised("KeyError", "3"), BAD),
    "ours-crashes-otherwise": (seen(-6, source="sys.exit(125)"), seen(-11), BAD),
    "ours-doubts": (OURS, exited("no", 125), UNKNOWN),
    "ours-lacks-a-name": (OURS, NO_NAME, UNKNOWN),
    "ours-lacks-a-driver": (OURS, NO_DRIVER, UNKNOWN),
    "through-a-shell": (
        raised("KeyError", "3"),
        seen(1, 'Traceback (most recent call last):\n  File "x"\n^^^\nKeyError: 3', name="bug.sh"),
        BAD,
    ),
}


@pytest.mark.parametrize(("bad_end", "other", "verdict"), PAIRS.values(), ids=PAIRS)
def test_only_the_bad_ends_failure_is_bad(bad_end, other, verdict):
    assert other.against(bad_end.symptom).verdict == verdict


@pytest.mark.parametrize(
    ("status", "output", "verdict"),
    [
        (0, "a\n\x1b[31mWRONG\x1b[0m 3", BAD),
        (-6, "WRONG 4", BAD),
        (125, "WRONG", BAD),
        (0, "right", GOOD),
        (1, "right", UNKNOWN),
        (1, '  File "bug.py", line 1, in WRONG\n    print("WRONG", cute.f())\nAttributeError: f', UNKNOWN),
        (1, 'error: no\n 1 | print("WRONG", cute.f())\n', UNKNOWN),
        (0, 'loc("print(\\"WRONG\\", cute.f())"("bug.py":1:4)): warning: old', GOOD),
        (0, " 1 | WRONG", BAD),
    ],
)
def test_bad_if_reads_what_a_script_prints_and_not_its_quoted_source(status, output, verdict):
    run = seen(status, output, source='print("WRONG", cute.f())', bad_if=r"\bWRONG")
    assert run.against(seen(0, "WRONG", bad_if="WRONG").symptom).verdict == verdict


@pytest.mark.parametrize(
    ("pattern", "why"), [("(", "not a regular"), ("", "any output"), ("a|", "any output")]
)
def test_a_pattern_that_cant_judge_is_refused(pattern, why):
    with pytest.raises(UnableError, match=why):
        parse_pattern(pattern)


def test_with_bad_if_a_report_is_a_script_though_it_looks_like_tests(tmp_path):
    write(
        tmp_path,
        {"test_bug.py": "def test_it(): ...\ntest_it()", "test_idle.py": "print()\ndef test_it(): ..."},
    )
    assert isinstance(choose_job([str(tmp_path / "test_bug.py")], None, None, bad_if="WRONG")[0], Script)
    with pytest.raises(UnableError, match="the first argument is not one"):
        choose_job([str(tmp_path / "test_idle.py")], None, None, bad_if="WRONG")


@pytest.mark.filterwarnings("error")
def test_a_script_is_read_in_silence_or_refused_in_one_line(tmp_path):
    (script := tmp_path / "bug.py").write_bytes(b"print(len('\\d') is 2)")
    assert is_script(str(script))
    for source in (b"print()  # \xe9", b"\n\nprint()  # \xe9"):
        script.write_bytes(source)
        with pytest.raises(UnableError, match="not valid Python"):
            is_script(str(script))


def test_the_launcher_runs_a_script_as_python_does(tmp_path):
    source = """
        import pickle, sys, beside
        class Kept: pass
        print(sys.argv, __name__, __file__, sys.path, len(pickle.dumps(Kept())), flush=True)
        def f(): raise KeyError(3)
        f()
    """
    script = write(tmp_path, {"bug.py": source, "beside.py": ""}) / "bug.py"
    plain = run_isolated([sys.executable, script, "-c"], 60)
    launched = run_isolated([sys.executable, "-c", LAUNCHER, script, tmp_path / "receipt", "-c"], 60)
    assert (launched.status, launched.stdout) == (1, plain.stdout + plain.stderr)
    receipt = read_receipt(tmp_path / "receipt")
    assert (receipt.exception, receipt.message, receipt.frames[-1].function) == ("KeyError", "3", "f")


def test_output_stays_text_in_the_markdown_table():
    rows = {"5.0": Trial(BAD, "`<b>` | @you\n\x1b]0;x")}
    row = ScriptReport(Script(["bug.py"]), rows, None, "").markdown().splitlines()[-1]
    assert row == r"| `5.0` | **bad** | `` `<b>` \| @you \x1b]0;x `` |"


def test_a_report_is_judged_alike_by_matrix_and_bisect(monkeypatch, tmp_path):
    shelf = use_index(monkeypatch, tmp_path)
    breaks = "def f(): raise KeyError('<b>')"
    for version, source in (("5.0", ""), ("5.1", breaks), ("5.2", "def f(): pass")):
        publish(shelf, version, source)
    write(tmp_path, {"bug.py": "import cutlass\ncutlass.f()"})
    done = cutecheck("matrix", "--dsl=5.0,5.1,5.2", "--out=out", "bug.py", cwd=tmp_path)
    assert done.returncode == 1 and "The symptom, from 5.1: KeyError: '<b>'" in done.stdout
    table = (tmp_path / "out/table.md").read_text()
    assert re.findall(r"` \| (.*) \| `", table) == ["can't tell", "**bad**", "good"]
    assert load(tmp_path / "out/5.0").tests[0].outcome == "not_run"
    assert "'<b>'" not in (tmp_path / "out/report.html").read_text()
    done = cutecheck("bisect", "--good=5.2", "--bad=5.0", "bug.py", cwd=tmp_path)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1) and "only lacks a name" in done.stderr

    write(
        tmp_path,
        {"bug.py": "import cutlass, os\nif cutlass.__version__ < '5.2': os.mkdir('once'); print('!')"},
    )
    done = cutecheck("bisect", "--good=5.2", "--bad=5.1", "--bad-if=^!", "bug.py", cwd=tmp_path)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1) and "fails only sometimes" in done.stderr
