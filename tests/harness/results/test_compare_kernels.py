"""A user's kernels between runs: what is a regression, what is unseen, and which kernel is which."""

import gzip
from dataclasses import replace

import pytest
from support.sample_results import case, run

from cutecheck.releases.bisect import Trial, Verdict
from cutecheck.releases.finding import newest_reference
from cutecheck.releases.matrix import exit_code, of_their_code
from cutecheck.releases.names import parse
from cutecheck.releases.spills import KernelJudge
from cutecheck.results import ptx
from cutecheck.results.compare import as_text, compare
from cutecheck.results.compare.kernels import standing_kernels
from cutecheck.results.record import CodeWarning, KernelResult, LoadError, load
from cutecheck.results.report.page import render_matrix
from cutecheck.run.listener.naming import by_name

TEST = "test_it.py::test_it"
LEAN = KernelResult("sm_90a", "a" * 64, 64, 0, 0, 0, 8, 4, 2, 0.5, "Gemm.__call__", "tile=64", TEST, 1)


def kernel(**changes):
    return replace(LEAN, **changes)


def theirs(*kernels, dsl="4.9.0", **fields):
    return run(case(TEST), dsl=dsl, project=".", kernels=by_name(kernels), **fields)


@pytest.mark.parametrize(
    ("old", "new", "verdict", "said"),
    [
        ({}, {"compile_seconds": 9.0}, "No regression.", ""),
        ({}, {"stack_bytes": 16, "spills": 4}, "REGRESSED: 1 new spill.", "0 -> 16 bytes, 0 -> 4 spill"),
        (
            {"stack_bytes": 16},
            {"stack_bytes": 16, "spills": 4},
            "REGRESSED: 1 new spill.",
            "spills registers",
        ),
        ({"stack_bytes": 8}, {"stack_bytes": 112}, "REGRESSED: 1 grown stack.", f"8 -> 112 bytes; {TEST}"),
        ({"stack_bytes": 112}, {"stack_bytes": 8}, "No regression.", "less stack"),
        ({}, {"mmas": 7}, "REGRESSED: 1 lost MMA.", "8 -> 7"),
        ({}, {"mmas": 9, "copies": 2, "barriers": 3}, "No regression.", "fewer copy instructions"),
        ({}, {"not_recorded": "a cache"}, "No regression; 1 kernel not compared.", "new run: a cache"),
        ({"stack_bytes": None}, {"stack_bytes": None}, "No regression; 1 kernel not compared.", "cuobjdump"),
    ],
)
def test_what_a_change_of_a_kernel_comes_to(old, new, verdict, said):
    comparison = compare(theirs(kernel(**old)), theirs(kernel(**new)))
    assert comparison.verdict == verdict and said in as_text(comparison)


def test_a_kernel_that_a_cache_hid_is_not_called_unchanged_and_stays_in_the_baseline():
    seen, hidden = theirs(LEAN), theirs()
    assert compare(seen, hidden).verdict == "No regression; 1 kernel not compared."
    assert of_their_code({"old": seen, "new": hidden})[0].endswith(": 1 not compared.")
    for night in (hidden, theirs(kernel(ptx_sha256="", not_recorded="a cache"))):
        baseline = replace(night, kernels=standing_kernels(seen, night))
        assert compare(baseline, theirs(kernel(stack_bytes=8))).regressed


def test_a_kernel_that_a_cache_hid_from_the_old_run_is_counted_and_that_of_a_new_test_is_not():
    assert compare(theirs(), theirs(LEAN)).verdict == "No regression; 1 kernel not compared."
    assert compare(theirs(), theirs(kernel(test="added"))).verdict == "No regression."


def test_a_kernel_that_another_has_replaced_leaves_the_baseline():
    night = theirs(kernel(arguments="tile=128", ptx_sha256="b", stack_bytes=8, spills=2))
    assert standing_kernels(theirs(LEAN), night) == night.kernels
    assert "did not see it, and it spills registers" in as_text(compare(theirs(LEAN), night))


def test_the_largest_change_comes_first():
    before = [kernel(arguments=f"tile={tile}", ptx_sha256=str(tile)) for tile in range(3)]
    after = [
        replace(before[0], registers=65),
        replace(before[1], registers=128),
        replace(before[2], copies=3),
    ]
    [section] = compare(theirs(*before), theirs(*after)).sections()
    details = [change.detail.partition(";")[0] for group in section.groups for change in group.members]
    assert details == ["64 -> 128", "64 -> 65", "4 -> 3"]


def test_the_test_that_happens_to_compile_a_kernel_is_no_part_of_its_name():
    assert list(by_name([LEAN])) == list(by_name([kernel(test="other", turn=3), kernel(test="third")]))


def test_kernels_that_differ_by_a_global_are_not_confused_when_workers_trade_them():
    heavy = kernel(ptx_sha256="b", stack_bytes=64)
    old = theirs(replace(LEAN, test="one"), replace(heavy, test="two"))
    new = theirs(replace(heavy, test="one"), replace(LEAN, test="two"))
    assert len(old.kernels) == 2 and compare(old, new).changes == []
    assert not compare(old, theirs(replace(heavy, test="one"))).regressed


@pytest.mark.parametrize(
    ("arguments", "dsl", "verdict"),
    [
        ("tile=128", "4.9.0", "No regression; 1 kernel not compared."),  # as with a random shape
        ("tile=128", "5.0.0", "REGRESSED: 1 new spill."),
        ("stages=2; tile=64", "4.9.0", "REGRESSED: 1 new spill."),
    ],
)
def test_a_kernel_whose_arguments_changed(arguments, dsl, verdict):
    new = theirs(kernel(arguments=arguments, ptx_sha256="b", stack_bytes=8), dsl=dsl)
    assert compare(theirs(LEAN), new).verdict == verdict


def test_the_newest_release_is_held_to_what_the_pinned_one_gained_tonight():
    heavy, better = theirs(kernel(stack_bytes=112)), theirs(kernel(stack_bytes=8))
    assert compare(newest_reference(heavy, heavy, better), heavy).verdict == "REGRESSED: 1 grown stack."
    assert not compare(newest_reference(heavy, better, better), heavy).regressed  # it was accepted


def test_a_matrix_holds_each_release_against_the_last_that_saw_the_kernel(tmp_path):
    codes = {
        "a" * 64: "mov.b32 %r1, 0;\nret;\n",
        "b" * 64: "mov.b32 %r7, 0;\nst.local.b32 [<b>], %r7;\nret;\n",
    }
    (tmp_path / ptx.FOLDER).mkdir()
    for digest, code in codes.items():
        (tmp_path / ptx.FOLDER / ptx.file_name(digest)).write_bytes(gzip.compress(code.encode()))
    heavy = theirs(kernel(ptx_sha256="b" * 64, stack_bytes=112))
    columns = {"1": theirs(kernel(stack_bytes=8)), "2": theirs(), "3": heavy}
    assert (exit_code(columns), exit_code(dict(reversed(columns.items())))) == (1, 0)
    assert "    1 -> 3: more stack (8 -> 112 bytes); the PTX changed" in of_their_code(columns)
    page = render_matrix(columns, [tmp_path])
    assert "<h1>REGRESSED</h1>" in page and "stack 112" in page and ">not seen<" in page
    assert "\n+st.local.b32 [&lt;b&gt;], %r;" in page and "-mov" not in page


@pytest.mark.parametrize(
    ("bad_end", "middle", "verdict"),
    [
        (Verdict.GOOD, [kernel(stack_bytes=8)], Verdict.BAD),
        (Verdict.GOOD, [LEAN], Verdict.GOOD),
        (Verdict.GOOD, [], Verdict.UNKNOWN),
        (Verdict.BAD, [kernel(stack_bytes=8)], Verdict.GOOD),  # the search is for a failure
    ],
)
def test_bisect_follows_a_spill_only_if_the_bad_end_passes(tmp_path, bad_end, middle, verdict):
    good, between, bad = map(parse, ("1.0.0", "2.0.0", "3.0.0"))
    for release, kernels in ((good, [LEAN]), (between, middle), (bad, [kernel(stack_bytes=64)])):
        (tmp_path / str(release)).mkdir()
        theirs(*kernels).save(tmp_path / str(release))
    judge = KernelJudge(lambda one: Trial(bad_end if one == bad else Verdict.GOOD, ""), tmp_path, good, bad)
    assert [judge(one).verdict for one in (good, bad, between)] == [Verdict.GOOD, Verdict.BAD, verdict]
    assert load(tmp_path / "1.0.0").kernels == by_name([LEAN])


@pytest.mark.parametrize(("missing", "gone"), [("Space", "; gone in 5.1.0"), ("Other", "")])
def test_a_deprecation_is_listed_once_with_the_release_that_drops_its_name(missing, gone):
    def warning(advice):
        return [
            CodeWarning("deprecation", "lib/a.py", 3, f"Space is deprecated{advice}", source="cute.Space")
        ]

    error = LoadError(
        "test_it.py", f"AttributeError: module 'cute' has no attribute '{missing}'", "lib/a.py:3"
    )
    columns = {
        "5.2.0": theirs(dsl="5.2.0", errors=[error]),
        "5.1.0": theirs(dsl="5.1.0", errors=[error]),
        "4.8.1": theirs(dsl="4.8.1", code_warnings=warning("")),
        "4.9.0": theirs(code_warnings=warning("; use Room")),
    }
    listed = ["  Space is deprecated; use Room", "    at lib/a.py:3", f"    seen on 4.8.1, 4.9.0{gone}"]
    assert of_their_code(columns)[1:] == listed
    assert ("Gone in 5.1.0" in render_matrix(columns)) == bool(gone)
