"""report.html: what it says with no script, and how it behaves in headless Chromium."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest
from support.sample_results import case, run, timed

from cutecheck.results.compare import compare
from cutecheck.results.record import KnownBug, LoadError, Picture
from cutecheck.results.report.page import render_matrix, render_run

MARKUP = "</script></pre><!--<script>'\"><img src=x onerror=\"document.title='ran'\"> {{ 1 }}"
PICTURE = Picture("D", "register", "lane", 1, 1, ["....", ".XX."])
BROWSER_FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --virtual-time-budget=5000 --dump-dom"""
# What a reader does, for the scripts below. Each returns JSON, which comes back in an attribute.
PROBE = """<script>(async () => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const shown = () => all("#list .name code").map((code) => code.textContent);
  const status = () => all("#matches")[0].textContent;
  const until = (target, name) => new Promise((done) => target.addEventListener(name, done, {once: true}));
  const set = (name, value) => {
    const control = document.forms.filter.elements[name];
    control.value = value;
    control.dispatchEvent(new Event("input", {bubbles: true}));
  };
  const unfold = async (details) => { details.open = true; await until(details, "toggle"); return details; };
  document.body.dataset.answer = JSON.stringify(await (async () => { STEPS })());
})()</script>"""


def words_of(page, anchor=None):
    """The text of the page, or of one section, as a reader without JavaScript sees it."""
    pattern = rf'<section id="{anchor}">(.*?)</section>' if anchor else r"<main>(.*?)(?:<script|</main>)"
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", re.search(pattern, page, re.DOTALL)[1])).split())


@pytest.fixture
def browse(tmp_path):
    browser = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not browser:
        pytest.skip("needs Chromium on PATH")

    def answer(page, steps, address=""):
        path = tmp_path / "report.html"
        path.write_text(page.replace("</body>", PROBE.replace("STEPS", steps) + "</body>"), encoding="utf-8")
        flags = [*BROWSER_FLAGS.split(), f"--user-data-dir={tmp_path / 'profile'}"]
        flags += ["--no-sandbox"] if os.geteuid() == 0 else []  # as root it starts no other way
        done = subprocess.run([browser, *flags, path.as_uri() + address], capture_output=True, timeout=120)
        found = re.search('<body data-answer="([^"]*)"', done.stdout.decode())
        assert found, done.stderr.decode()
        return json.loads(html.unescape(found[1]))

    return answer


def test_the_verdict_comes_first_then_the_environment_the_grid_and_the_bugs():
    text = words_of(render_run(run(case("a", "failed"), case("b", "known_bug", "a bug"))))
    assert text.startswith(
        "FAILED 1 failed, 1 met a known bug. Nothing ran on a GPU. Environment CuTe DSL 4.9.0"
    )
    assert text.index("Coverage") < text.index("Known bugs")


def test_what_regressed_is_right_under_the_verdict():
    new = run(case("a", "not_run", "no such API"), case("b"))
    text = words_of(render_run(new, compare(run(case("a"), case("b")), new)))
    assert text.startswith("REGRESSED: 1 lost check.")
    assert text.index("no such API") < text.index("Environment")


def test_the_grid_counts_outcomes_by_instruction_or_file_and_depth():
    tests = [
        case("a", instruction="mma k16"),
        case("b", instruction="mma k16"),
        case("c", "not_run", instruction="mma k8", depth="run"),
        case("their.py::test_it"),
    ]
    page = render_run(run(*tests))
    assert words_of(page, "coverage").endswith("Compile Run mma k8 · 1 mma k16 2 · their.py 1 ·")
    assert 'title="1 not run" href="#outcome=not_run&amp;instruction=mma+k8&amp;depth=run"' in page


def test_a_failure_has_its_picture_its_command_and_whether_it_repeated():
    page = render_run(run(case("a", "failed", picture=PICTURE, rerun="cutecheck run 'a'", repeated=False)))
    assert re.findall('class="wrong"[^>]* d="([^"]*)"', page) == ["M1 1h2v1h-2z"]
    assert "cutecheck run 'a'" in words_of(page, "failures") and "did not repeat" in words_of(
        page, "failures"
    )


def test_a_long_message_keeps_both_ends():
    page = render_run(run(case("a", "failed", message=f"first {'x' * 1_000_000} last")))
    assert len(page) < 100_000 and re.search("first x+ .* in results.json. x+ last", words_of(page))


def test_only_web_addresses_are_links_and_nothing_is_fetched():
    bugs = {"web": KnownBug("one", "https://example.com/1"), "script": KnownBug("two", "javascript:alert(1)")}
    page = render_run(run(*(case(name, "known_bug", known_bug=name) for name in bugs), known_bugs=bugs))
    assert re.findall(r'(?:href|src)="([^#][^"]*)"|url\(|@import', page) == ["https://example.com/1"]


def test_a_benchmark_alone_is_plotted():
    page = render_run(run(bench=[timed(0.95), timed(1.05)]))
    assert re.findall('<circle cx="([^"]*)"', page) == ["25.0%", "75.0%"]
    assert "0.999 mean" in words_of(page, "benchmark")


def test_load_errors_missing_tests_and_warnings_are_named():
    errors = [LoadError(f"test_{name}.py", "ImportError: gone") for name in "ab"]
    text = words_of(render_run(run(errors=errors, missing=["test_lost"], warnings=["compiled nothing"])))
    assert text.count("ImportError: gone") == 1
    assert all(word in text for word in ("test_a.py", "test_b.py", "test_lost", "compiled nothing"))


def test_the_matrix_names_each_release_and_what_differs():
    columns = {
        "4.3": "no wheel",
        "4.8": run(case("a"), case("b")),
        "4.9": run(case("a", "failed"), case("b")),
    }
    page = render_matrix(columns)
    assert words_of(page).startswith(
        "FAILED Failed: 4.9. Could not run: 4.3. Passed: 4.8. Nothing ran on a GPU."
    )
    assert "COULD NOT RUN: no wheel" in words_of(page, "environment")
    assert words_of(page, "differences").endswith("test_mma[a] passed failed")
    assert words_of(render_matrix({"4.3": "no wheel"})).startswith("COULD NOT RUN")


@pytest.mark.parametrize("is_matrix", [False, True], ids=["run", "matrix"])
def test_markup_in_any_text_stays_text(browse, is_matrix):
    text = MARKUP + "\0\udc80"
    picture = Picture(text, text, text, 1, 1, [text])
    results = run(
        case(text, "failed", text, message=text, rerun=text, picture=picture, instruction=text, notes=[text]),
        case("b", "known_bug", known_bug=text, depth="run", gpu=text),
        case("c", "not_run", text),
        dsl=text,
        project=text,
        known_bugs={text: KnownBug(text, f"https://example.com/{text}")},
        errors=[LoadError(text, text, text)],
        missing=[text],
        warnings=[text],
        bench=[timed(1, gpu=text)],
    )
    results.selection.args = results.environment.gpus = [text]
    columns = {text: results, "other": run(case("c")), "broken": text}
    page = render_matrix(columns) if is_matrix else render_run(results, compare(run(case("c")), results))
    steps = """const row = await unfold(all("#list details")[0]);
        return [all("img").length, all("script").length, row.querySelector("pre").textContent];"""
    assert browse(page, steps) == [0, 3, MARKUP + r"\x00\udc80"]


def test_the_filter_follows_the_address_the_keyboard_and_the_grid(browse):
    tests = [
        case("t::a", instruction="TMA load"),
        case("t::b", "failed", "Lane 3 is wrong", instruction="TMA load"),
        case("t::c", "failed", "lane 5 hung", instruction="wgmma"),
    ]
    steps = """const seen = [shown()];
        set("q", "WRONG lane"); seen.push(shown());
        set("q", "absent"); seen.push(status());
        all(".grid a.passed")[0].click(); await until(window, "hashchange");
        return [...seen, shown()];"""
    seen = browse(render_run(run(*tests)), steps, "#outcome=failed")
    assert seen == [["t::b", "t::c"], ["t::b"], "0 of 3", ["t::a"]]


def test_50_000_tests_make_a_small_document_in_which_each_can_be_found(browse):
    failure = {"outcome": "failed", "picture": PICTURE}
    tests = [
        case(
            f"t::n{n}_",
            instruction=f"op {n % 60}",
            **({**failure, "rerun": f"run {n}"} if n % 10 == 0 else {}),
        )
        for n in range(50_000)
    ]
    steps = """const first = [all("*").length < 3000, status(), shown().length];
        all("#more")[0].click(); first.push(shown().length);
        set("q", "n49990_");
        const row = await unfold(all("#list details")[0]);
        const rerun = row.querySelector(".rerun code").textContent;
        return [...first, shown(), rerun, !!row.querySelector("svg")];"""
    seen = browse(render_run(run(*tests)), steps)
    assert seen == [True, "50,000 of 50,000", 100, 200, ["t::n49990_"], "run 49990", True]
