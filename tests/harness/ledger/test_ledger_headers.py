"""A known bug's header: how it is read, what its ranges mean, what is refused, and the table made of it."""

import json
import re
import sys

import pytest
from markdown_it import MarkdownIt

from cutecheck.base.errors import UnableError
from cutecheck.base.paths import LEDGER, SUITE_ROOT
from cutecheck.host.isolate import run_isolated
from cutecheck.host.release import release
from cutecheck.ledger.entries import read_entry, read_ledger
from cutecheck.ledger.table import RELEASES, ledger_table

FIELDS = {"title": "it breaks", "dsl": ">=4.6,<4.8", "cuda": ">=12", "gpu": "none", "symptom": "SIGABRT"}


def script(folder, name="bug", **changes):
    """A script with a good header, but for the changes. None leaves a field out."""
    lines = [
        f"# {key} = {json.dumps(value)}" for key, value in (FIELDS | changes).items() if value is not None
    ]
    path = folder / f"{name}.py"
    path.write_text("\n".join(["# /// cutecheck", *lines, "# ///", "raise SystemExit(1)", ""]))
    return path


def edited(folder, old, new):
    path = script(folder)
    path.write_bytes(path.read_bytes().replace(old, new))
    return path


def refusal(path):
    with pytest.raises(UnableError) as caught:
        read_entry(path)
    message = str(caught.value)
    assert str(path) in message and "\n" not in message
    return message


def rendered_rows(*paths):
    """The table's cells as HTML, each row by its column's heading."""
    html = MarkdownIt("gfm-like", {"linkify": False}).render(ledger_table(map(read_entry, paths)))
    heading, *rows = (re.findall(r"<t[hd]\b[^>]*>(.*)</t[hd]>", row) for row in html.split("<tr>")[1:])
    return [dict(zip(heading, row, strict=True)) for row in rows]


def test_every_field_is_read_and_the_script_is_not_run(tmp_path):
    entry = read_entry(script(tmp_path, upstream="https://example.org/1", gpu="SM_90a", seed=7))
    assert (entry.name, entry.title, entry.symptom) == ("bug", "it breaks", "SIGABRT")
    assert (entry.upstream, entry.gpu, entry.optional) == ("https://example.org/1", "sm_90a", {"seed": 7})


@pytest.mark.parametrize("upstream", [None, ""])
def test_the_link_is_optional(tmp_path, upstream):
    entry = read_entry(script(tmp_path, upstream=upstream))
    assert (entry.upstream, entry.optional) == ("", {})


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"\n", b"\r\n"),
        (b"\n", b" \t\n"),
        (b" ", "\xa0".encode()),
        (b"# /// cutecheck", b"\xef\xbb\xbf# /// cutecheck"),
        (
            b"# /// cutecheck",
            b"#!/usr/bin/env python\n# /// script\n# dependencies = []\n# ///\n# /// cutecheck",
        ),
        (b"# gpu", b"\n#\n# # a remark\n#gpu"),
        (b'">=4.6,<4.8"', b"[\n#   '>= 4.6, < 4.8',\n# ]"),
    ],
)
def test_other_ways_to_type_a_header_mean_the_same(tmp_path, old, new):
    plain, other = read_entry(script(tmp_path)), read_entry(edited(tmp_path, old, new))
    assert (other.title, other.dsl, other.gpu, other.optional) == (plain.title, plain.dsl, plain.gpu, {})


@pytest.mark.parametrize(
    ("dsl", "inside", "outside"),
    [
        (">=4.6,<4.8", ["4.6.0", "4.7.1", "4.6.0.dev0", "4.7.1+patched"], ["4.5.3", "4.8.0", "4.8.0rc1"]),
        (">=4.9", ["4.9.0", "4.10.0", "5.0.0.dev1"], ["4.8.1"]),
        ("==4.6.0", ["4.6.0", "4.6.0.post1"], ["4.6.1"]),
        (["<4.4", "==4.7.*"], ["4.3.5", "4.7.1"], ["4.4.0", "4.8.0"]),
        ([], [], ["4.3.5", "4.9.0"]),
    ],
)
def test_a_range_holds_just_its_releases(tmp_path, dsl, inside, outside):
    entry = read_entry(script(tmp_path, dsl=dsl))
    assert [release for release in inside + outside if entry.affects(release, "12.9")] == inside


def test_the_release_and_the_cuda_build_must_both_be_in_range(tmp_path):
    entry = read_entry(script(tmp_path, cuda="==13.*"))
    assert entry.affects("4.7.1", "13.1")
    assert not entry.affects("4.7.1", "12.9")
    assert not entry.affects("4.9.0", "13.1")


@pytest.mark.parametrize("field", FIELDS)
def test_a_missing_field_is_named(tmp_path, field):
    assert f"`{field}` is missing" in refusal(script(tmp_path, **{field: None}))


@pytest.mark.parametrize(
    ("field", "value", "why"),
    [
        ("title", " ", "must be some text"),
        ("symptom", 6, "must be some text"),
        ("dsl", "", "must be some text"),
        ("dsl", 4.6, "must be some text"),
        ("dsl", "4.6.0", "version specifiers"),
        ("dsl", ">=4.6 <4.8", "version specifiers"),
        ("dsl", ",", "version specifiers"),  # as a specifier, it would hold every release
        ("dsl", [">=4.6", ""], "version specifiers"),
        ("dsl", [4.6], "version specifiers"),
        ("cuda", "cu12", "version specifiers"),
        ("gpu", "H100", "none, sm_80, sm_89, sm_90, sm_90a"),
        ("upstream", "issue 3689", "http or https link"),
        ("upstream", "javascript:alert(1)", "http or https link"),
    ],
)
def test_a_bad_value_is_refused_with_the_field_and_why(tmp_path, field, value, why):
    message = refusal(script(tmp_path, **{field: value}))
    assert f"`{field}`" in message and why in message


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        (b'"none"', b"none", "`gpu` is not valid TOML"),
        (b'"SIGABRT"', b'"SIGABRT', "`symptom` is not valid TOML"),
        (b"# gpu", b'# cuda = ">=13"\n# gpu', "`cuda` is not valid TOML"),
        (b"# /// cutecheck\n", b"", "has no header"),
        (b"# ///\n", b"", "has no header"),
        (b"it breaks", b"caf\xe9", "UTF-8"),
    ],
)
def test_a_header_that_cannot_be_read_is_refused(tmp_path, old, new, why):
    assert why in refusal(edited(tmp_path, old, new))


def test_a_folder_adds_its_scripts_once_and_not_its_helpers(tmp_path):
    script(tmp_path, "mine")
    for other in ("_helper.py", ".draft.py", "notes.txt"):
        (tmp_path / other).write_text("no header")
    assert set(read_ledger([LEDGER, tmp_path, tmp_path])) == {"mine", *read_ledger([LEDGER])}


def test_an_extension_in_capitals_does_not_hide_a_script(tmp_path):
    script(tmp_path).rename(tmp_path / "bug.PY")
    assert list(read_ledger([tmp_path])) == ["bug"]


def test_a_script_cannot_take_the_name_of_another(tmp_path):
    script(tmp_path, "mma_sync_separate_d_lost")
    with pytest.raises(UnableError, match=r"has the name of .*repro/mma_sync_separate_d_lost\.py"):
        read_ledger([LEDGER, tmp_path])


def test_a_missing_folder_is_refused(tmp_path):
    with pytest.raises(UnableError, match="absent does not exist"):
        read_ledger([tmp_path / "absent"])


@pytest.mark.parametrize(
    ("dsl", "marks", "shown"),
    [
        (">=4.6,<4.8", "...xx...", "<code>&gt;=4.6,&lt;4.8</code>"),
        (["<4.4", ">=4.9"], "x.....xx", "<code>&lt;4.4 or &gt;=4.9</code>"),
        ("==4.6.0", "........", "<code>==4.6.0</code>"),
        ("===a|`b", "........", "===a|`b"),
        ([], "........", "none"),
    ],
)
def test_the_table_marks_the_releases_and_shows_the_range_as_written(tmp_path, dsl, marks, shown):
    (row,) = rendered_rows(script(tmp_path, dsl=dsl, cuda="==13.*", gpu="sm_80"))
    assert "".join(row[release] or "." for release in RELEASES) == marks
    assert (row["Range"], row["CUDA"], row["GPU"]) == (shown, "<code>==13.*</code>", "sm_80")


def test_the_table_is_by_name_with_the_scripts_of_no_release_last(tmp_path):
    paths = script(tmp_path, "c"), script(tmp_path, "a", dsl=[]), script(tmp_path, "b")
    assert [row["Script"] for row in rendered_rows(*paths)] == ["b", "c", "a"]


@pytest.mark.parametrize(
    ("title", "html"),
    [
        ("a | b \\| c\\", "a | b \\| c\\"),
        ("*a* _b_ __call__ slice_ `d` ~~e~~ make_ptr", "*a* _b_ __call__ slice_ `d` ~~e~~ make_ptr"),
        ("![a](b) ] Swizzle<b> &amp;", "![a](b) ] Swizzle&lt;b&gt; &amp;amp;"),
        ("two\nlines <!-- end -->", "two lines &lt;!-- end --&gt;"),
    ],
)
def test_a_title_stays_text(tmp_path, title, html):
    linked = script(tmp_path, "linked", title=title, upstream="https://example.org/a)|b#c")
    rows = rendered_rows(linked, script(tmp_path, "plain", title=title))
    assert [row["Title"] for row in rows] == [f'<a href="https://example.org/a%29%7Cb#c">{html}</a>', html]


def test_the_docs_example_is_a_script_that_does_as_its_header_says(tmp_path):
    page = (SUITE_ROOT / "docs" / "known-bugs.md").read_text()
    (path := tmp_path / "example.py").write_text(re.search(r"```python\n(# /// .*?)```", page, re.DOTALL)[1])
    ending = run_isolated([sys.executable, path], timeout=120, cwd=tmp_path)
    affected = read_entry(path).affects(release().version, release().cuda)
    assert (ending.status, ending.stdout.partition(":")[0]) == ((1, "BUG") if affected else (0, "RIGHT"))
