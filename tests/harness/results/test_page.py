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
from cutecheck.results.record import KnownBug, LoadError, Picture, TestResult
from cutecheck.results.report.banner import Banner
from cutecheck.results.report.page import _templates, render_matrix, render_night, render_run

MARKUP = "</script></pre><!--<script>'\"><img src=x onerror=\"document.title='ran'\"> {{ 1 }}"
PICTURE = Picture("D", "register", "lane", 1, 1, ["....", ".XX."])
WIDE = Picture("D", "register", "lane", 1, 1, ["X" * 200])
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


def night(old, new):
    comparison = compare(old, new)
    return render_night({"pinned": new}, Banner(comparison.verdict, [], "bad"), {"pinned": comparison})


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
    text = words_of(night(run(case("a"), case("b")), new))
    assert text.startswith("REGRESSED: 1 lost check.")
    assert text.index("no such API") < text.index("Releases")


def test_the_grid_counts_outcomes_by_instruction_or_file_and_depth():
    tests = [
        case("a", instruction="mma k16"),
        case("b", instruction="mma k16"),
        case("c", "not_run", instruction="mma k8", depth="run"),
        case("their.py::test_it"),
    ]
    page = render_run(run(*tests))
    assert words_of(page, "coverage").endswith("Compile Run their.py 1 · mma k8 · 1 mma k16 2 ·")
    assert 'title="1 not run" href="#outcome=not_run&amp;depth=run&amp;instruction=mma+k8"' in page


def test_a_failure_has_its_picture_its_command_and_whether_it_repeated():
    page = render_run(run(case("a", "failed", picture=PICTURE, rerun="cutecheck run 'a'", repeated=False)))
    assert re.findall('class="wrong"[^>]* d="([^"]*)"', page) == ["M1 1h2v1h-2z"]
    assert "cutecheck run 'a'" in words_of(page, "failures") and "did not repeat" in words_of(
        page, "failures"
    )


def test_a_failures_commands_come_before_its_long_message():
    text = words_of(
        render_run(run(case("a", "failed", message="long", repro="cutecheck repro a"))), "failures"
    )
    assert text.index("Make a script cutecheck repro a") < text.index("long")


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
    assert "0.999 mean of 2" in words_of(page, "benchmark") and "Took" not in words_of(page)
    assert re.findall('<tr class="(.*)">', page) == ["slower", "faster"]


def test_a_type_with_a_wrong_shape_has_no_mean():
    wrong = TestResult("bench-f16-64x64x64", "run", "failed", "D[0, 1] is off")
    text = words_of(render_run(run(wrong, bench=[timed(1.2)])), "benchmark")
    assert "no mean: 1 wrong shape" in text and "64 × 64 × 64 wrong D[0, 1] is off" in text  # noqa: RUF001


def test_the_target_and_the_host_depth_are_shown():
    results = run(case("a", depth="host"))
    results.environment.target = "sm_100a"
    for page in (render_run(results), render_matrix({"4.9": results})):
        assert "sm_100a" in words_of(page, "environment") and "host" in words_of(page, "coverage").lower()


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


@pytest.mark.parametrize("is_matrix", [False, True], ids=["night", "matrix"])
def test_markup_in_any_text_stays_text(browse, is_matrix):
    text = MARKUP + "\0\udc80"
    picture = Picture(text, text, text, 1, 1, [text])
    results = run(
        case(
            text,
            "failed",
            text,
            message=text,
            rerun=text,
            repro=text,
            picture=picture,
            instruction=text,
            notes=[text],
        ),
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
    page = render_matrix(columns) if is_matrix else night(run(case("c")), results)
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


def crowded():
    """Reasons and names that hold each other, in more rows than the grid shows unfolded."""
    tests = [case(f"tests/s{n % 3}/t.py::t{n}", instruction=f"op {n % 30}") for n in range(60)]
    tests += [
        case(f"a{n}", "not_run", why)
        for n, why in enumerate(["no GPU", "no GPU here", "1 of 2", "3 of 4", ""])
    ]
    tests += [case(f"b{n}", "known_bug", known_bug=bug) for n, bug in enumerate(["lost", "lost_too", ""])]
    tests += [
        case(f"{'c' * 200}{n}", "failed", "hung" if n else "wrong", picture=WIDE, rerun="x" * 200)
        for n in range(7)
    ]
    return run(*tests, bench=[timed(0.9)])


@pytest.mark.parametrize("is_matrix", [False, True], ids=["run", "matrix"])
def test_each_count_lists_exactly_its_tests_and_the_page_fits_a_phone(browse, is_matrix):
    page = render_matrix({"4.8": crowded(), "4.9": crowded()}) if is_matrix else render_run(crowded())
    steps = """const links = all('a[href^="#outcome"]'), wrong = [];
        for (const link of links) {
          link.click(); await until(window, "hashchange");
          if (link.textContent.match(/\\d+/)[0] != shown().length) wrong.push(link.hash);
        }
        const folded = all(".subject + tbody").map((rows) => rows.offsetHeight === 0);
        document.body.style.width = "360px";
        return [links.length > 40, wrong, document.activeElement.id, folded, document.body.scrollWidth];"""
    assert browse(page, steps) == [True, [], "tests", [False, True, True, True], 360]


def test_the_page_is_the_same_whatever_the_cache_of_templates_holds(tmp_path, monkeypatch):
    results = run(case("a"))

    def rendered():
        _templates.cache_clear()
        return render_run(results)

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    first = rendered()
    with monkeypatch.context() as patch:
        patch.delattr("jinja2.Environment.compile")
        assert rendered() == first
    for file in (tmp_path / "cutecheck/templates").iterdir():
        file.write_bytes(file.read_bytes()[:20])
    assert rendered() == first
    monkeypatch.setenv("XDG_CACHE_HOME", os.devnull)
    assert rendered() == first
