"""`cutecheck nightly`: what a night exits with, and when the baseline moves."""

import re
from dataclasses import dataclass, field, replace

import pytest
from support.fake_library import FILES, MISCOMPILES, WORKS, files_in, library
from support.fake_releases import cutecheck, dsl_folder, lacking, publish, results, use_index, write, yank
from support.sample_results import timed

from cutecheck.base.errors import UnableError
from cutecheck.releases.baseline import open_archive
from cutecheck.releases.names import parse
from cutecheck.releases.nightly import Plan, run_night
from cutecheck.releases.project import SUITE, whose
from cutecheck.results.record import KernelResult, load
from cutecheck.results.report import write_outputs
from cutecheck.run.selection import resolve

CLEAN, BROKEN = results(a="passed", b="passed"), results(a="passed", b="failed")
WONT_LOAD = results(error="ImportError: gone")


@pytest.fixture(autouse=True)
def shelf(monkeypatch, tmp_path):
    return use_index(monkeypatch, tmp_path)


@dataclass
class CannedJob:
    """For each release its results, or why it can't run."""

    answers: dict
    finds_fault: bool | str = False
    commands: list = field(default_factory=list)

    def run(self, build, folder):
        if isinstance(answer := self.answers[str(build)], str):
            raise UnableError(answer)
        if answer is KeyboardInterrupt:
            raise answer
        folder.mkdir()
        write_outputs(answer, folder)
        return answer

    def run_command(self, build, arguments, log, seconds):
        self.commands.append((str(build), arguments[0]))
        if isinstance(self.finds_fault, str):
            raise UnableError(self.finds_fault)
        return self.finds_fault


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def night(out):
    def run(pinned, newest, hunt=False, whose=SUITE):
        job = CannedJob({"1": pinned, "2": newest}, hunt)
        try:
            with open_archive(out) as archive:
                return run_night(Plan(job, whose, parse("1"), parse("2"), hunt_seconds=bool(hunt)), archive)
        except UnableError:
            return 2

    return run


def baseline(out):
    return {path.name: path.read_bytes() for path in out.glob("baseline/*.json")}


def accept(out):
    with open_archive(out) as archive:
        archive.accept(archive.last_night())


def built(stack, target="sm_90a"):
    return replace(CLEAN, kernels={"gemm": KernelResult(target, "aa", 32, stack, 0)})


def at_speed(ratio, **fields):
    return replace(CLEAN, bench=[timed(ratio, noise=0.03, **fields)])


def test_three_nights_of_a_library_with_a_bad_prerelease_on_the_second(shelf, tmp_path, out):
    project = library(tmp_path / "project")
    publish(shelf, "5.0.0", WORKS)
    command = ["nightly", "--pinned=5.0.0", "--pre", f"--out={out}", "tests", "-m", "not slow"]
    first = cutecheck(*command, cwd=project)
    assert first.returncode == 0 and "the same as the pinned release" in first.stdout
    kept = baseline(out)
    publish(shelf, "5.1.0rc1", MISCOMPILES)
    assert cutecheck(*command, cwd=project).returncode == 1
    for name in ("report.html", "summary.md"):
        assert all(
            text in (out / name).read_text() for text in ("5.1.0rc1", "test_scale", "the scale is off")
        )
    assert baseline(out) == kept
    publish(shelf, "5.1.0", WORKS)
    assert cutecheck(*command, cwd=project).returncode == 0
    newest = load(out / "baseline/newest.json")
    assert (newest.environment.dsl, newest.selection.full, len(newest.tests)) == ("5.1.0", True, 1)
    assert len(list(out.glob("nights/*/report.html"))) == 3 and files_in(project) == set(FILES)


def test_a_project_that_the_pinned_release_cant_import_gets_one_line(tmp_path, out):
    pinned = dsl_folder(tmp_path / "dsl")
    done = cutecheck(
        "nightly", f"--pinned={pinned}", f"--out={out}", "tests", cwd=library(tmp_path / "project")
    )
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "cannot import name 'scale'" in done.stderr and not baseline(out)


@pytest.mark.parametrize(
    ("pinned", "newest", "code"),
    [
        (CLEAN, CLEAN, 0),
        (BROKEN, BROKEN, 1),
        (CLEAN, BROKEN, 1),
        (CLEAN, WONT_LOAD, 1),
        (CLEAN, results(a="passed", b="not_run"), 1),
        (CLEAN, "can't install", 2),
        (WONT_LOAD, results(error="OSError: another"), 2),
        (WONT_LOAD, BROKEN, 2),
        (lacking("test_opt.py"), lacking("test_opt.py"), 2),
        (lacking("test_opt.py"), lacking("test_opt.py", "test_new.py"), 1),
        (results(a="not_run"), results(a="not_run"), 2),
    ],
)
def test_the_first_night(pinned, newest, code, night, out):
    assert night(pinned, newest) == code
    assert bool(baseline(out)) == (code == 0) and (out / "report.html").exists()


@pytest.mark.parametrize(
    ("pinned", "newest", "code"),
    [
        (BROKEN, CLEAN, 1),
        (WONT_LOAD, WONT_LOAD, 1),
        (results(a="passed"), results(a="passed"), 1),
        ("can't install", BROKEN, 1),
        (CLEAN, results(a="passed", complete=False), 2),
        ("can't install", CLEAN, 2),
    ],
)
def test_only_a_clean_and_complete_night_moves_the_baseline(pinned, newest, code, night, out):
    night(CLEAN, CLEAN)
    kept = baseline(out)
    assert [night(pinned, newest), night(pinned, newest)] == [code, code]
    assert baseline(out) == kept and len(kept) == 2


def test_an_accepted_failure_is_still_listed_and_no_longer_an_alarm(night, out, tmp_path):
    assert [night(CLEAN, CLEAN), night(CLEAN, BROKEN)] == [0, 1]
    assert cutecheck("nightly", "--accept", f"--out={out}", cwd=tmp_path).returncode == 0
    assert night(CLEAN, BROKEN) == 0 and "Still failing" in (out / "summary.md").read_text()
    assert night(BROKEN, BROKEN) == 1


@pytest.mark.parametrize("newest", [WONT_LOAD, results(a="passed", complete=False), "can't install"])
def test_a_night_with_a_gap_cant_be_accepted(newest, night, out):
    night(CLEAN, newest)
    with open_archive(out) as archive, pytest.raises(UnableError, match=r"can't accept .* newest release"):
        archive.accept(archive.last_night())
    assert not baseline(out)


def test_a_damaged_baseline_is_no_first_night(night, out):
    night(CLEAN, CLEAN)
    (out / "baseline/newest.json").write_text("{")
    assert night(CLEAN, CLEAN) == 2
    assert not (out / "summary.md").exists() and not (out / "report.html").exists()


def test_two_nights_dont_share_a_folder(night, out):
    with open_archive(out):
        assert night(CLEAN, CLEAN) == 2


@pytest.mark.parametrize("finds_fault", [False, True])
def test_the_benchmark_runs_on_both_releases_and_the_hunt_on_the_newest(finds_fault, out):
    job = CannedJob({"1": CLEAN, "2": CLEAN}, finds_fault)
    with open_archive(out) as archive:
        code = run_night(Plan(job, SUITE, parse("1"), parse("2"), bench=True, hunt_seconds=1), archive)
    assert job.commands == [("1", "bench"), ("2", "bench"), ("2", "hunt")]
    assert code == finds_fault == ("the hunt found" in (out / "summary.md").read_text())


@pytest.mark.parametrize(
    ("before", "pinned", "newest"),
    [
        (results(a="passed"), CLEAN, results(a="passed", b="not_run")),
        (results(a="passed"), CLEAN, results(a="passed")),
        (results(a="passed", b="not_run"), CLEAN, results(a="passed", b="not_run")),
        (CLEAN, built(0), built(64)),
        (built(None), built(0), built(64)),
        (CLEAN, at_speed(1), at_speed(0.5)),
    ],
)
def test_what_the_baseline_lacks_is_held_against_the_pinned_release(before, pinned, newest, night, out):
    assert [night(before, before), night(pinned, newest)] == [0, 1]
    accept(out)
    assert [night(pinned, newest), night(pinned, newest)] == [0, 0]


@pytest.mark.parametrize(
    ("runs", "code"),
    [
        ([at_speed(1), at_speed(0.975), at_speed(0.95)], 1),
        ([at_speed(1), CLEAN, at_speed(0.5)], 1),
        ([at_speed(1), at_speed(1.025), at_speed(0.975)], 0),
        ([at_speed(1), at_speed(1.1), at_speed(1)], 1),
        ([at_speed(1), at_speed(0.8, gpu="H100"), at_speed(0.5, gpu="H100")], 1),
        ([built(0), built(None), built(64)], 1),
        ([built(0), built(None, "sm_80"), built(64, "sm_80")], 0),
    ],
)
def test_only_accepting_lowers_the_baselines_figures(runs, code, night, out):
    assert [night(run, run) for run in runs] == [0, 0, code]
    accept(out)
    assert night(runs[-1], runs[-1]) == 0


def headline(out):
    page = (out / "report.html").read_text()
    shown = re.search("<h1>(.*)</h1>", page)[1]
    assert f"<title>{shown} " in page
    return shown


def test_the_headline_and_the_advice_follow_the_night(night, out, capsys):
    assert (night(CLEAN, CLEAN, hunt=True), headline(out)) == (1, "FAILED")
    said = capsys.readouterr().out
    assert "--known" in said and "--accept" not in said
    assert (night(CLEAN, CLEAN, hunt="it could not run"), headline(out)) == (2, "INCOMPLETE")
    assert (night(CLEAN, BROKEN), headline(out)) == (1, "REGRESSED: 1 new failure.")
    assert "--accept" in capsys.readouterr().out
    accept(out)
    assert (night(CLEAN, BROKEN), headline(out)) == (0, "No new failure")


def test_the_page_shows_what_regressed_on_each_release(night, out):
    night(CLEAN, CLEAN)
    assert night(results(a="failed", b="passed"), BROKEN) == 1
    assert headline(out) == "REGRESSED on both releases"
    pinned, newest = re.findall(
        '(?s)<section class="comparison">(.*?)</section>', (out / "report.html").read_text()
    )
    assert "pinned (1)" in pinned and "a is off" in pinned and "b is off" not in pinned
    assert "newest (2)" in newest and "b is off" in newest


@pytest.mark.parametrize(("pinned", "shown"), [(CLEAN, "INCOMPLETE"), (BROKEN, "FAILED")])
def test_a_night_that_is_stopped_keeps_what_it_had_and_is_never_clean(pinned, shown, night, out):
    with pytest.raises(KeyboardInterrupt):
        night(pinned, KeyboardInterrupt)
    assert headline(out) == shown and not baseline(out)
    assert "newest (2): the night has not finished with it" in (out / "summary.md").read_text()


@pytest.mark.parametrize(
    ("accepted", "mended"),
    [
        (BROKEN, CLEAN),
        (results(a="passed", b="known_bug"), CLEAN),
        (results(a="passed", b="not_run"), CLEAN),
        (built(64), built(0)),
        (at_speed(0.5), at_speed(1)),
    ],
)
def test_what_was_accepted_of_both_is_not_accepted_of_the_newest_alone(accepted, mended, night, out):
    night(accepted, accepted)
    accept(out)
    assert [night(accepted, accepted), night(mended, accepted)] == [0, 1]
    accept(out)
    assert [night(mended, accepted), night(mended, accepted)] == [0, 0]


def test_a_release_that_turns_passes_into_xfails_has_lost_them(night, out):
    assert night(CLEAN, results(a="known_bug", b="known_bug")) == 1
    assert night(CLEAN, results(a="passed", b="known_bug")) == 1 and not baseline(out)


def test_another_target_is_not_clean_until_it_is_accepted(night, out):
    other = replace(CLEAN, environment=replace(CLEAN.environment, target="sm_100a"))
    assert [night(CLEAN, CLEAN), night(other, other)] == [0, 2]
    assert "the target changed" in (out / "summary.md").read_text()
    accept(out)
    assert night(other, other) == 0


@pytest.mark.parametrize("is_noted", [True, False], ids=["noted", "of-an-earlier-cutecheck"])
def test_a_baseline_answers_for_its_own_project_alone(is_noted, night, out):
    night(CLEAN, CLEAN)
    kept = baseline(out)
    if not is_noted:
        (out / "baseline/project.txt").unlink()
    assert night(CLEAN, CLEAN, whose="the tests of library") == 2 and baseline(out) == kept
    assert night(CLEAN, CLEAN) == 0


def test_a_project_goes_by_its_name_or_else_its_folder(tmp_path):
    folders = [library(tmp_path / "here"), library(tmp_path / "moved")]
    folders += [write(tmp_path / name, {"pytest.ini": "", "tests/test_it.py": ""}) for name in "ab"]
    names = [whose(resolve([str(folder / "tests")])) for folder in folders]
    assert names == ["the tests of library"] * 2 + [f"the tests in {tmp_path / name}" for name in "ab"]


def test_a_night_in_the_wrong_folder_does_not_run_the_suite(tmp_path, out):
    done = cutecheck("nightly", f"--out={out}", "tests", cwd=tmp_path)
    assert done.returncode == 2 and "has no folder tests" in done.stderr and not out.exists()


def test_an_installed_release_that_is_yanked_gets_a_warning(shelf, out):
    publish(shelf, "5.0.0")
    publish(shelf, "5.1.0")
    yank(shelf, "5.0.0")
    job = CannedJob({"installed": results(a="passed"), "5.1.0": results("5.1.0", a="passed")})
    with open_archive(out) as archive:
        assert run_night(Plan(job, SUITE, parse("installed"), None), archive) == 0
    assert "5.0.0 has been yanked" in (out / "report.html").read_text()
