"""`cutecheck bugs`: what a query finds, what it does not, and what is printed."""

import io
import json
import signal
import sys
import textwrap
import tomllib
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from cutecheck import cli
from cutecheck.base.paths import LEDGER
from cutecheck.host.isolate import run_isolated
from cutecheck.ledger.diagnostics import suggestions
from cutecheck.ledger.entries import header_lines, read_entry, read_ledger
from cutecheck.ledger.search import search
from cutecheck.ledger.wording import as_issue, fixed_in
from cutecheck.results.record import Environment

ENTRIES = read_ledger([LEDGER])
DIAGNOSTICS = tomllib.loads(Path(__file__).with_name("diagnostics.toml").read_text())
FIELDS = {"title": "it breaks", "dsl": ">=4.6", "cuda": ">=12", "gpu": "none", "symptom": "SIGBUS"}
TRACEBACK = 'Traceback (most recent call last):\n  File "/srv/attn.py", line 7, in <module>\n    main()\n'
SEPARATE_D = ["mma_sync_separate_d_lost", "wgmma_separate_d_lost"]


def found(query):
    return [entry.name for entry in search(ENTRIES.values(), query, "4.9.0")]


def own(folder, body="", **changes):
    path = folder / "mine.py"
    path.write_text("\n".join([*header_lines(FIELDS | changes), body]))
    return read_entry(path)


@pytest.fixture
def bugs(monkeypatch, capsys):
    def call(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "argv", ["cutecheck", "bugs", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        monkeypatch.setattr(signal, "signal", lambda *_: None)
        with pytest.raises(SystemExit) as ended:
            cli.main()
        return ended.value.code, *capsys.readouterr()

    return call


def test_each_real_diagnostic_finds_its_entry_however_it_is_pasted():
    assert {name for name, entry in ENTRIES.items() if entry.diagnostic} <= DIAGNOSTICS.keys()
    for name, text in DIAGNOSTICS.items():
        folded = textwrap.fill(text, 50, break_long_words=False, break_on_hyphens=False)
        for pasted in (text, TRACEBACK + folded.replace("\n", "\r\n"), textwrap.indent(text, "E   ")):
            assert name in found(pasted)[:3], pasted


@pytest.mark.parametrize(
    ("query", "first"),
    [
        *[(x, SEPARATE_D) for x in ("3689", "#3689", "cutlass#3689", "gemm lost")],
        ("https://github.com/NVIDIA/cutlass/issues/3689#issuecomment-1", SEPARATE_D),
        ("cute.arch.shuffle_sync_up", ["shuffle_sync_up_does_not_move"]),
        ("make_tiled_tma_atom", ["tma_int32_min_max_unsigned"]),
        ("my loop is wrong with unsigned bounds", ["range_unsigned_bound_taken_as_signed"]),
        ("crash when slicing swizzled tensors", ["swizzled_dynamic_slice_segfaults"]),
        ("repro/while_else_ignored.py", ["while_else_ignored"]),
        ("error: NameError in `f`: name 'n' is not defined", ["default_argument_evaluated_again"]),
    ],
)
def test_a_query_finds(query, first):
    assert found(query)[: len(first)] == first


@pytest.mark.parametrize(
    "query",
    [
        *("368", "flash-attention#3689", "the", "(*[", "permission denied", "how do I bake bread"),
        "RuntimeError: CUDA out of memory. Tried to allocate 2.00 GiB",
        "AttributeError: 'Tensor' object has no attribute '__dlpack__'",
        TRACEBACK + "TypeError: unsupported operand type(s) for +: 'int' and 'str'",
        TRACEBACK + "AssertionError",
    ],
)
def test_an_unrelated_query_exits_1(bugs, query):
    assert bugs(query) == (1, "", "No known bug matches.\n")


def test_a_report_suggests_only_for_a_bugs_own_diagnostic_on_its_releases():
    entries, refusal = ENTRIES.values(), DIAGNOSTICS["wgmma_n8_gemm_refused"]
    (line,) = suggestions(entries, refusal, "4.5.3")
    assert "wgmma_n8_gemm_refused" in line and "N = 16" in line
    assert suggestions(entries, refusal, "4.9.0") == []
    assert suggestions(entries, "NameError: name 'typo' is not defined", "4.9.0") == []
    shown_by_pytest = '    def f():\n        fail("invalid layout of A/B/D")\n\n>       g()\nE       KeyError'
    assert suggestions(entries, shown_by_pytest, "4.5.3") == []


def test_a_script_from_before_the_new_fields_opens_and_is_found_by_its_symptom(tmp_path):
    path = own(tmp_path, symptom="an error: the flux has no capacitor").path
    path.write_text(path.read_text().replace("# gpu", "# workaround = 7\n# gpu"))
    entry = read_entry(path)
    assert (entry.workaround, entry.optional) == ("", {"workaround": 7})
    assert search([entry], TRACEBACK + "ValueError: the flux has no capacitor") == [entry]


@pytest.mark.parametrize("text", ['a "b" \\ \x7f 🧊 # ///', 'long "words" \\' * 30])
def test_a_written_header_reads_back(tmp_path, text):
    entry = own(tmp_path, title=text, workaround=text, diagnostic=[text, "b"])
    assert (entry.title, entry.workaround, entry.diagnostic) == (text, text, (text, "b"))


@pytest.mark.parametrize(
    ("dsl", "fix"),
    [(">=4.6,<4.6.2", "4.6.2"), ("==4.6.*", "4.7.1"), ("==4.9.1", ""), (["<4.4", ">=4.8"], ""), ([], "")],
)
def test_the_fix_is_where_the_range_ends(tmp_path, dsl, fix):
    assert fixed_in(own(tmp_path, dsl=dsl)) == fix


def test_a_hit_says_all_that_the_header_does(bugs, tmp_path):
    own(tmp_path, dsl="<4.5", diagnostic="no * flux", workaround="wait", upstream="https://example.org/1")
    status, out, _ = bugs("--known", tmp_path, "-", stdin="No spare\nflux".encode("utf-16"))
    said = ("SIGBUS", "<4.5", "in 4.5", "wait", "https://example.org/1", "mine.py")
    assert status == 0 and all(words in out for words in said)
    assert bugs("--known", tmp_path, "--dsl", "4.5.3", "no more flux", "--json")[:2] == (1, "[]\n")


def test_with_no_query_it_lists_the_release(bugs):
    listed = {hit["name"] for hit in json.loads(bugs("--dsl", "4.5.3", "--json")[1])}
    assert "wgmma_n8_gemm_refused" in listed and not {"sparse_mma_atom_missing", "wgmma_n8_layout"} & listed
    assert "wgmma_n8_gemm_refused" not in bugs()[1]


@pytest.mark.parametrize(
    ("arguments", "why"),
    [
        (["--dsl", "4.x"], "one release"),
        (["-"], "empty"),
        (["--known", "absent"], "does not exist"),
        (["--report"], "name of one bug"),
        (["while_else", "--report"], "nearest are while_else_ignored"),
        (["mma_sync_separate_d_lost", "--report"], "issues/3689"),
    ],
)
def test_bad_input_exits_2_with_one_line(bugs, arguments, why):
    status, out, error = bugs(*arguments)
    assert (status, out, error.count("\n")) == (2, "", 1) and why in error


def test_an_issue_holds_what_the_script_printed_here(bugs, tmp_path, monkeypatch):
    monkeypatch.setattr("cutecheck.run.environment.describe_in_a_child", lambda: Environment("4.9.0", "12.9"))
    body = '"""A sum commutes."""\nprint("BUG: it gives", 1 + 1, end="; right is 3")\nraise SystemExit(1)'
    own(tmp_path, body)
    status, out, _ = bugs("mine", "--report", "--known", tmp_path)
    said = ("DSL 4.9.0", "Not seen on: 4.3.5", "it gives 2", "Right is 3.\n\nA sum commutes.", body)
    assert status == 0 and all(words in out for words in said)


def test_a_scripts_words_stay_text_in_its_issue(tmp_path):
    entry = own(tmp_path, '"""# *a* `<b>`\n```\n"""', title="<i>[x](y)")
    html = MarkdownIt().render(as_issue(entry, "here", "BUG: <img src=x>; right is _y_"))
    assert not any(tag in html for tag in ("<i>", "<a ", "<img", "<em>", "<b>"))
    assert (html.count("<h1>"), html.count("<pre>")) == (1, 1)


def test_it_imports_nothing_slow():
    ending = run_isolated([sys.executable, "-X", "importtime", "-m", "cutecheck", "bugs", "gemm"], 120)
    imported = {line.rpartition(" ")[2] for line in ending.stderr.splitlines()}
    assert ending.status == 0 and not imported & {"cutlass", "torch", "numpy", "pytest"}
