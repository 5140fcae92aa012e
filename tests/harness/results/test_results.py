"""results.json comes back as it was saved, and a file that can't be trusted is refused by name."""

import dataclasses
import json
import subprocess
import sys

import pytest
from support.sample_results import case, run, timed

from cutecheck.base.errors import UnableError
from cutecheck.base.paths import SUITE_ROOT
from cutecheck.results import record
from cutecheck.results.record import KernelResult, KnownBug, LoadError, Picture, load
from cutecheck.results.report import page, write_outputs
from cutecheck.results.verdict import verdict

RICH = run(
    case("a", seconds=0.25, compared=128, notes=["n"]),
    case("b", "failed", "é \0 \udc80", repeated=False, picture=Picture("D", "lane", "value", 1, 2, ["X."])),
    case("c", "known_bug", known_bug="bug"),
    kernels={"a": KernelResult("sm_90a", "00", 32, 0, None)},
    known_bugs={"bug": KnownBug("a title", "https://example.com/1")},
    errors=[LoadError("conftest.py", "ImportError: no")],
    missing=["tests/test_x.py::test_x"],
    bench=[timed(1.0)],
)


def saved_with(folder, edit):
    RICH.save(folder)
    path = folder / "results.json"
    document = json.loads(path.read_text())
    edit(document)
    path.write_text(json.dumps(document))
    return path


@pytest.mark.parametrize("original", [RICH, run()], ids=["rich", "empty"])
def test_a_run_comes_back_from_its_file_or_its_folder(tmp_path, original):
    original.save(tmp_path)
    assert load(tmp_path) == load(tmp_path / "results.json") == original


def test_fields_of_a_later_release_are_passed_over(tmp_path):
    def extend(document):
        document["later"] = document["tests"][0]["later"] = document["environment"]["later"] = [1]

    assert load(saved_with(tmp_path, extend)) == RICH


def test_a_file_without_a_benchmark_opens(tmp_path):
    assert load(saved_with(tmp_path, lambda document: document.pop("bench"))).bench == []


@pytest.mark.parametrize(
    ("edit", "why"),
    [
        (lambda document: document.pop("format"), "is not a cutecheck results file"),
        (lambda document: document.update(schema=3), "schema 3, which is newer"),
        (lambda document: document.pop("complete"), "`complete` is missing"),
        (lambda document: document.update(complete="false"), "complete can't be 'false'"),
        (lambda document: document.update(tests={}), "tests can't be {}"),
        (lambda document: document["tests"][0].pop("outcome"), "`outcome` is missing from tests"),
        (lambda document: document["tests"][0].update(outcome="fine"), "outcome can't be 'fine'"),
        (lambda document: document["bench"][0].update(ratio=float("nan")), "ratio can't be nan"),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused_by_name(tmp_path, edit, why):
    path = saved_with(tmp_path, edit)
    with pytest.raises(UnableError) as refusal:
        load(path)
    assert str(path) in str(refusal.value) and why in str(refusal.value)


def test_a_file_cut_anywhere_is_refused(tmp_path):
    RICH.save(tmp_path)
    whole = (tmp_path / "results.json").read_bytes().rstrip()
    for length in [*range(0, len(whole), 37), len(whole) - 1]:
        (tmp_path / "results.json").write_bytes(whole[:length])
        with pytest.raises(UnableError, match="truncated"):
            load(tmp_path)


def test_the_manual_names_every_field():
    manual = (SUITE_ROOT / "docs/results.md").read_text()
    kinds = filter(dataclasses.is_dataclass, vars(record).values())
    names = {field.name for kind in kinds for field in dataclasses.fields(kind)}
    assert "ptx_sha256" in names
    assert [name for name in names if f"`{name}`" not in manual] == []


def test_all_three_outputs_are_written(tmp_path):
    write_outputs(RICH, tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["junit.xml", "report.html", "results.json"]


def test_the_record_survives_a_report_that_breaks(tmp_path, monkeypatch):
    monkeypatch.setattr(page, "render_run", lambda results: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        write_outputs(RICH, tmp_path)
    assert load(tmp_path) == RICH


def test_importing_the_reports_loads_no_template_engine():
    check = "import sys, cutecheck.results.verdict; sys.exit('jinja2' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], cwd=SUITE_ROOT).returncode == 0


ON_GPU = case("g", depth="run", gpu="H200")
SKIPPED = case("s", "not_run", depth="run", gpu="H200")
NO_GPU = "Nothing ran on a GPU."


@pytest.mark.parametrize(
    ("results", "line"),
    [
        (run(ON_GPU), "Passed: 1 passed. 1 ran on H200."),
        (run(case("a", gpu="H200")), f"Passed: 1 passed. {NO_GPU}"),
        (run(ON_GPU, case("k", "known_bug")), "No new failure: 1 passed, 1 met a known bug. 1 ran on H200."),
        (
            run(case("a"), SKIPPED, no_gpu="no driver"),
            "No failure in what ran: 1 passed, 1 not run. Nothing ran on a GPU: no driver.",
        ),
        (run(SKIPPED), f"NOTHING RAN: 1 not run. {NO_GPU}"),
        (run(), f"NOTHING RAN: no test ran. {NO_GPU}"),
        (run(case("a", "failed"), ON_GPU), "FAILED: 1 failed, 1 passed. 1 ran on H200."),
        (
            run(ON_GPU, complete=False, incomplete_reason="SIGTERM"),
            "INCOMPLETE: SIGTERM. 1 passed. 1 ran on H200.",
        ),
        (run(case("a"), missing=["b"]), f"INCOMPLETE: 1 passed, 1 never reported. {NO_GPU}"),
        (
            run(case("a"), errors=[LoadError("x.py", "no")]),
            f"COULD NOT LOAD: 1 load error, 1 passed. {NO_GPU}",
        ),
        (run(case("a", depth="other", gpu="H200"), project="."), "Passed: 1 passed. The workers had H200."),
        (run(case("a", depth="other"), project="."), f"Passed: 1 passed. {NO_GPU}"),
        (run(bench=[timed(1, gpu="H200")]), "Benchmark only: no test ran. 1 shape timed on H200."),
    ],
)
def test_the_verdict(results, line):
    assert verdict(results) == line
