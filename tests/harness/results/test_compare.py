"""Each way in which two runs can differ, and what `cutecheck compare` makes of it."""

import cProfile
import os
import subprocess
import sys
from dataclasses import replace

import pytest
from support.sample_results import case, run, timed

from cutecheck.base.paths import SUITE_ROOT
from cutecheck.results.causes import by_cause
from cutecheck.results.compare import as_markdown, as_text, compare
from cutecheck.results.compare.changes import Kind
from cutecheck.results.record import MOST_BYTES, KernelResult, LoadError
from cutecheck.results.report.differences import differing_tests

STEADY = case("steady")
STATES = (None, "passed", "failed", "known_bug", "not_run")  # None: not in the run
TRANSITIONS = {
    None: (None, Kind.GAINED, Kind.FAILURE, Kind.KNOWN_BUG, None),
    "passed": (Kind.LOST, None, Kind.FAILURE, Kind.KNOWN_BUG, Kind.LOST),
    "failed": (Kind.LOST, Kind.FIXED, Kind.STILL_FAILING, Kind.KNOWN_BUG, Kind.LOST),
    "known_bug": (Kind.LOST, Kind.FIXED, Kind.FAILURE, None, Kind.LOST),
    "not_run": (None, Kind.GAINED, Kind.FAILURE, Kind.KNOWN_BUG, None),
}


def judged(old, new):
    comparison = compare(old, new)
    return comparison.exit_code, [change.kind for change in comparison.changes]


@pytest.mark.parametrize("after", STATES)
@pytest.mark.parametrize("before", STATES)
def test_each_transition(before, after):
    old, new = (
        run(STEADY, *([case("a", state, known_bug="bug")] if state else [])) for state in (before, after)
    )
    kind = TRANSITIONS[before][STATES.index(after)]
    assert judged(old, new) == (int(kind in (Kind.LOST, Kind.FAILURE)), [kind] if kind else [])


def test_a_pass_on_one_worker_does_not_hide_a_failure_on_another():
    assert judged(run(case("a")), run(case("a", "failed"), case("a"))) == (1, [Kind.FAILURE])


@pytest.mark.parametrize(
    ("before", "after", "is_new"),
    [
        ("3 values are wrong", "the process died with SIGSEGV", True),
        ("died with SIGABRT", "died with SIGSEGV", True),
        ("assert 1 == 2", "assert 1 < 0", True),
        ("DSLRuntimeError: Illegal modifier", "CompilerDiagnosticError: Illegal modifier", False),
        ("3 values are wrong", "1,024 values are wrong", False),
        ("got 0.5, right is 1e+05", "got nan, right is -inf", False),
        ("got tensor([1., 2.])", "got tensor([-1.5, 2., 3.])", False),
        ("no '/tmp/abc/k.o' in build/abc", "no '/var/k.o' in ../out/xyz", False),
    ],
)
def test_an_old_failure_is_new_if_more_than_its_numbers_and_paths_changed(before, after, is_new):
    old, new = (run(case("steady", "failed", reason)) for reason in (before, after))
    assert judged(old, new) == ((1, [Kind.FAILURE]) if is_new else (0, [Kind.STILL_FAILING]))


@pytest.mark.parametrize(
    "doubtful",
    [
        run(STEADY, complete=False),
        run(STEADY, missing=["lost"]),
        run(STEADY, errors=[LoadError("test_x.py", "ImportError")]),
        run(case("steady", "not_run")),
        run(case("steady", "known_bug")),
        run(),
    ],
)
def test_a_run_that_proves_nothing_is_never_clean(doubtful):
    assert compare(doubtful, doubtful).exit_code == compare(doubtful, run(STEADY)).exit_code == 2
    assert compare(run(STEADY), doubtful).exit_code != 0


def test_an_interrupted_run_loses_no_coverage_but_its_failures_count():
    old = run(STEADY, case("a"))
    assert judged(old, run(STEADY, complete=False)) == (2, [Kind.UNREACHED])
    assert judged(old, run(case("a", "failed"), complete=False)) == (1, [Kind.FAILURE, Kind.UNREACHED])


def test_a_new_load_error_is_shown_once_without_the_tests_that_it_hid():
    old = run(STEADY, case("lib/test_a.py::test_1"), case("lib/test_b.py::test_2"))
    errors = [LoadError(f"lib/test_{name}.py", "AttributeError: no ProxyKind") for name in "ab"]
    comparison = compare(old, run(STEADY, errors=errors))
    text = as_text(comparison)
    assert comparison.exit_code == 1
    assert text.count("AttributeError: no ProxyKind") == 1
    assert "hid 2 tests" in text and "Lost" not in text


@pytest.mark.parametrize("where", ["lib", "lib/conftest.py", "lib/test_a.py"])
def test_a_load_error_excuses_only_the_tests_behind_it(where):
    old = run(STEADY, case("lib/test_a.py::test_1"), case("library/test_a.py::test_1"))
    changes = compare(old, run(STEADY, errors=[LoadError(where, "ImportError")])).changes
    assert [change.subject for change in changes if change.kind is Kind.LOST] == ["library/test_a.py::test_1"]


def test_a_load_error_is_the_same_from_another_environment_but_not_for_another_name():
    def broken(name, folder):
        return run(errors=[LoadError("conftest.py", f"ImportError: no '{name}' ({folder}/cute.py)")])

    assert judged(broken("MmaF8Op", "/envs/old"), broken("MmaF8Op", "/envs/new")) == (2, [Kind.STILL_FAILING])
    assert judged(broken("MmaF8Op", "/envs/old"), broken("MmaI8Op", "/envs/old")) == (1, [Kind.LOAD_ERROR])
    assert judged(broken("MmaF8Op", "/envs/old"), run(STEADY)) == (2, [Kind.FIXED, Kind.GAINED])


def test_one_compiler_error_that_becomes_another_is_new_even_in_a_file_that_has_only_banners():
    def stored(diagnostic):
        banner = "DSLRuntimeError: PTX assembly failed"
        return run(case("a", "failed", banner, message=f"{banner}\nptxas k, line 3; error   : {diagnostic}"))

    assert judged(stored("Illegal modifier"), stored("Unknown symbol")) == (1, [Kind.FAILURE])
    today = run(case("a", "failed", "DSLRuntimeError: Illegal modifier"))
    assert judged(stored("Illegal modifier"), today) == (0, [Kind.STILL_FAILING])


@pytest.mark.parametrize(("old", "new"), [("", "sm_100a"), ("sm_100a", ""), ("sm_80", "sm_100a")])
@pytest.mark.parametrize("outcome", ["passed", "not_run", "failed"])
def test_a_change_of_target_is_never_clean_and_loses_no_coverage(old, new, outcome):
    def aimed(target, results):
        return replace(results, environment=replace(results.environment, target=target))

    comparison = compare(aimed(old, run(STEADY, case("a"))), aimed(new, run(STEADY, case("a", outcome))))
    assert comparison.exit_code == (1 if outcome == "failed" else 2)
    assert "the target changed" in as_text(comparison) and "sm_100a" in as_markdown(comparison)


def test_the_work_grows_with_the_tests_and_the_load_errors_and_not_with_their_product():
    def calls(files):
        old = run(*(case(f"tests/test_{n // 5}.py::test[{n}]") for n in range(5 * files)))
        new = run(STEADY, errors=[LoadError(f"tests/test_{n}.py", "ImportError") for n in range(files)])
        with cProfile.Profile() as profile:
            assert f"hid {5 * files} tests" in as_text(compare(old, new))
            differing_tests({"old": old, "new": new})
        return sum(entry.callcount for entry in profile.getstats())

    assert calls(160) < 5 * calls(40)


def built(stack=0, registers=32, ptx="aa", target="sm_90a"):
    return run(STEADY, kernels={"gemm": KernelResult(target, ptx, registers, stack, 0)})


@pytest.mark.parametrize(
    ("old", "new", "code", "said"),
    [
        (built(), built(stack=8), 1, "gemm (0 -> 8 bytes)"),
        (built(stack=8), built(stack=16), 0, "more stack"),
        (built(stack=8), built(), 0, "no longer spills"),
        (built(stack=None), built(stack=8), 0, "not checked for spills: the old run"),
        (built(), built(stack=None), 0, "not checked for spills: the new run"),
        (built(), built(stack=8, target="sm_80"), 0, "not compared: built for sm_90a, then sm_80"),
        (built(), built(registers=40), 0, "gemm (32 -> 40)"),
        (built(), built(ptx="bb"), 0, "the PTX changed"),
        (run(STEADY, dsl="4.8.1"), run(STEADY), 0, "DSL: 4.8.1 -> 4.9.0"),
        (run(STEADY), run(STEADY, warnings=["compiled nothing"]), 0, "warned: compiled nothing"),
        (run(bench=[timed(1.0)]), run(bench=[timed(0.979)]), 1, "1.000 -> 0.979, noise 0.020"),
        (run(bench=[timed(1.0)]), run(bench=[timed(0.981)]), 0, "within the noise"),
        (run(bench=[timed(1.0)]), run(bench=[timed(0.96, noise=0.05)]), 0, "within the noise"),
        (run(bench=[timed(1.0, noise=0.05)]), run(bench=[timed(0.96)]), 0, "within the noise"),
        (run(bench=[timed(1.0)]), run(bench=[timed(1.1)]), 0, "faster"),
        (run(bench=[timed(1.0)]), run(bench=[timed(0.5, gpu="H100")]), 2, "nothing else to compare"),
        (
            run(STEADY, bench=[timed(1)]),
            run(STEADY, bench=[timed(0.5, gpu="H100")]),
            0,
            "not compared: timed",
        ),
        (run(case("process::exit", "failed"), STEADY), run(STEADY), 0, "1 fixed"),
        (run(STEADY, case("a")), run(STEADY, case("a", "known_bug", "unsupported")), 1, "now an xfail"),
        (run(STEADY, project="."), run(case("a")), 2, "the new one of cutecheck's own suite"),
        (run(bench=[timed(1), timed(1, size=8)]), run(bench=[timed(1)]), 1, "no figure for it"),
        (run(STEADY, bench=[timed(1.0)]), run(STEADY), 0, "only the old run has a benchmark"),
        (run(STEADY), run(STEADY, bench=[timed(0.5)]), 0, "only the new run has a benchmark"),
        (run(STEADY, bench=[timed(1.0)]), run(bench=[timed(1.0)]), 0, "no tests were compared"),
        (run(STEADY), run(bench=[timed(1.0)]), 2, "holds only a benchmark, and the other has none"),
    ],
)
def test_kernels_settings_and_speed(old, new, code, said):
    comparison = compare(old, new)
    assert comparison.exit_code == code
    assert said in as_text(comparison)


@pytest.mark.parametrize(
    ("reasons", "causes"),
    [
        ({"a": "3 of 128 are wrong", "b": "-1.5 of 128 are wrong"}, ["# of 128 are wrong"]),
        ({"a": "got (2,4):(1,2)", "b": "got ((2,2),8):((1,2),4)"}, ["got #"]),
        ({"a": "no mma.m16n8k8.f16 in PTX", "b": "no mma.m16n8k16.bf16 in PTX"}, ["no # in PTX"]),
        ({"row-major": "row-major hung", "col-major": "col-major hung"}, ["# hung"]),
        ({"1": "assert 1 == 2", "3": "assert 5 == 3"}, ["assert # == #"]),
        ({"a": "died of SIGABRT", "b": "died of SIGSEGV"}, ["died of SIGABRT", "died of SIGSEGV"]),
    ],
)
def test_reasons_are_grouped_with_their_values_masked(reasons, causes):
    groups = by_cause(reasons.items(), lambda pair: (f"test[{pair[0]}]", pair[1]))
    assert [group.cause for group in groups] == causes


def test_500_failures_of_one_cause_take_a_few_lines_that_show_its_reach():
    names = [*(f"m64n{number}k16" for number in range(499)), "tests/test_copy.py::test_copy"]
    new = run(*(case(name, "failed", f"{index} values are wrong") for index, name in enumerate(names)))
    text = as_text(compare(run(*map(case, names)), new))
    assert len(text.splitlines()) < 16
    assert "500 alike: # values are wrong" in text and "such as: 0 values are wrong" in text
    assert "test_copy" in text
    assert text.endswith("REGRESSED: 500 new failures.")


def test_text_from_a_test_stays_text():
    comparison = compare(run(STEADY), run(case("steady", "failed", "`` <b>@all</b>\n# title \x1b[2J")))
    assert "\x1b" not in as_text(comparison)
    assert r"- ``` `` <b>@all</b> # title \x1b[2J ```" in as_markdown(comparison).splitlines()


def test_the_matrix_rows_group_the_tests_that_differ():
    rows = differing_tests(
        {
            "4.3": "no wheel",
            "4.8": run(STEADY, case("a", "not_run", "no TMA"), case("b"), case("c"), case("x.py::test_x")),
            "4.9": run(
                *(STEADY, case("a"), case("b", "failed", "1 wrong"), case("c", "failed", "2 wrong")),
                errors=[LoadError("x.py", "ImportError")],
            ),
        }
    )
    assert [(len(row.tests), *row.reasons, *row.outcomes.values()) for row in rows] == [
        (2, "4.9: # wrong", "could not run", "passed", "failed"),
        (1, "4.9: ImportError", "could not run", "passed", "load error"),
        (1, "4.8: no TMA", "could not run", "not run", "passed"),
    ]


def test_a_test_that_fails_in_two_ways_differs_and_one_that_was_not_reached_does_not():
    reasons = {"4.7": "3 values are wrong", "4.8": "died of SIGSEGV"}
    columns = {
        name: run(case("a", "failed", why), case("b", "failed", f"{name} off"))
        for name, why in reasons.items()
    }
    [row] = differing_tests(columns | {"4.9": run(complete=False)})
    assert row.reasons == ["4.7: 3 values are wrong", "4.8: died of SIGSEGV"]


def test_a_row_gives_each_release_its_own_reason():
    reasons = {"4.5": "no Vector in /a/typing.py", "4.6": "no Vector in /b/typing.py", "4.7": "no enums"}
    columns = {name: run(errors=[LoadError("conftest.py", reason)]) for name, reason in reasons.items()}
    [row] = differing_tests(columns | {"4.8": run(case("a"), case("b"))})
    assert row.reasons == ["4.5, 4.6: no Vector in #", "4.7: no enums"]


@pytest.fixture
def command(tmp_path):
    runs = {
        "good": run(STEADY),
        "bad": run(case("steady", "failed", "wrong")),
        "cut": run(STEADY, complete=False),
    }
    for name, results in runs.items():
        (tmp_path / name).mkdir()
        results.save(tmp_path / name)
    with (tmp_path / "huge.json").open("wb") as sparse:
        sparse.truncate(MOST_BYTES + 1)
    return lambda *args: subprocess.run(
        [sys.executable, "-m", "cutecheck", "compare", *args],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": str(SUITE_ROOT)},
        capture_output=True,
        text=True,
    )


def test_the_command_exits_by_the_verdict_and_writes_markdown(command, tmp_path):
    assert command("bad", "good/results.json").returncode == 0
    done = command("good", "bad", "--markdown", "summary.md")
    assert (done.returncode, done.stdout.splitlines()[-1]) == (1, "REGRESSED: 1 new failure.")
    assert "### New failures (1)\n\n- `wrong`" in (tmp_path / "summary.md").read_text()


@pytest.mark.parametrize(
    ("args", "why"),
    [
        ("good cut", "the new run is incomplete"),
        ("good huge.json", "the limit for results"),
        ("good nowhere", "can't read nowhere"),
        ("good bad --markdown good/results.json", "would replace good/results.json"),
        ("good bad --markdown good", "would replace good"),
        ("good bad --markdown nowhere/summary.md", "can't write"),
    ],
)
def test_the_command_says_in_one_line_why_it_cannot_tell(command, args, why):
    done = command(*args.split())
    (line,) = done.stderr.splitlines()
    assert done.returncode == 2 and why in line
