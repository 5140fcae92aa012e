"""What a user gets from `cutecheck hunt`."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from io import StringIO
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from rich.console import Console

from cutecheck.base.paths import SUITE_ROOT
from cutecheck.host import capacity
from cutecheck.host.release import release
from cutecheck.host.tether import is_running
from cutecheck.hunt import session
from cutecheck.hunt.progress import showing_progress
from cutecheck.hunt.subjects import SUBJECTS
from cutecheck.hunt.triage import MOST_ALIKE

HEADER = (
    '# /// cutecheck\n# title = "t"\n# dsl = ">=4"\n# cuda = ">=12"\n# gpu = "none"\n# symptom = "s"\n# ///\n'
)


def python(*arguments, planted=None, cwd=SUITE_ROOT):
    """`planted` is a folder with the faults, and the operations to spoil."""
    env = dict(os.environ)
    if planted:
        path = os.pathsep.join(filter(None, [str(planted[0]), env.get("PYTHONPATH")]))
        env |= {"PYTHONPATH": path, "PLANTED": planted[1]}
    return subprocess.run(
        [sys.executable, *arguments], capture_output=True, text=True, env=env, cwd=cwd, timeout=300
    )


def hunt(out, *arguments, planted=None):
    return python("-m", "cutecheck", "hunt", "--seed=1", f"--out={out}", *arguments, planted=planted)


@pytest.fixture
def site(tmp_path):
    (tmp_path / "site").mkdir()
    shutil.copy(
        Path(__file__).parents[1] / "support" / "planted_algebra.py", tmp_path / "site" / "sitecustomize.py"
    )
    return tmp_path / "site"


def test_a_short_hunt_gives_every_subject_its_turn_and_says_what_did_not_run(tmp_path):
    ending = hunt(tmp_path, "--seconds=1")
    assert ending.returncode == 0, ending.stdout + ending.stderr
    record = json.loads((tmp_path / "hunt.json").read_text())
    assert {*record["subjects"], *record["not_run"]} == set(SUBJECTS)
    assert all(tally["tried"] for tally in record["subjects"].values())
    assert ending.stdout.count("NOT RUN") == len(record["not_run"])
    assert set(record) >= {"seed", "seconds", "cores", "dsl", "subjects", "not_run", "findings"}
    assert (record["seed"], record["dsl"]["version"], record["findings"]) == (1, release().version, [])


def test_a_planted_fault_gives_a_script_that_tells_it_from_the_real_dsl_and_can_be_made_known(tmp_path, site):
    out, planted = tmp_path / "out", (site, "ThrMma.partition_B")
    ending = hunt(out, "--seconds=1", "--subject=mma", planted=planted)
    (script,) = out.glob("*.py")
    assert ending.returncode == 1 and f"{script}\n" in ending.stdout
    assert "import cutecheck" not in script.read_text() and "from cutecheck" not in script.read_text()
    assert python(script, cwd=out).returncode == 0

    with script.open("a") as file:
        file.write("\ndef explains(finding):\n    return finding.symptom.startswith('thread 96 has')\n")
    ending = hunt(tmp_path / "again", "--seconds=1", "--subject=mma", f"--known={out}", planted=planted)
    assert ending.returncode == 0, ending.stdout + ending.stderr


def test_an_operation_that_refuses_everything_is_no_pass(tmp_path, site):
    ending = hunt(tmp_path, "--seconds=1", "--subject=algebra", planted=(site, "!dice"))
    assert ending.returncode == 2 and "every dice" in ending.stderr, ending.stdout + ending.stderr


@pytest.mark.parametrize(
    ("argument", "why"),
    [
        ("--subject=nothing", "no subject 'nothing'"),
        ("--known=absent", "absent does not exist"),
        ("--against=README.md", "not the record of a hunt"),
        ("--out=README.md", "can't write"),
    ],
)
def test_bad_input_gets_one_line(tmp_path, argument, why):
    ending = hunt(tmp_path, argument)
    assert ending.returncode == 2 and why in ending.stderr and ending.stderr.count("\n") == 1


def test_a_subject_whose_every_case_is_a_known_bug_is_no_pass(tmp_path, site):
    (tmp_path / "all.py").write_text(f"{HEADER}def explains(finding):\n    return True\n")
    planted = site, ",".join(f"!ThrMma.partition_{name}" for name in "ABC")
    ending = hunt(tmp_path / "out", "--seconds=1", "--subject=mma", f"--known={tmp_path}", planted=planted)
    assert ending.returncode == 2 and "no case of the subject mma right" in ending.stderr
    assert "Nothing new" not in ending.stdout


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL], ids=lambda number: number.name)
def test_a_signal_loses_nothing_and_leaves_no_process(tmp_path, number):
    def tried():
        saved = tmp_path / "hunt.json"
        return saved.exists() and json.loads(saved.read_text())["subjects"]["algebra"]["tried"]

    command = [
        "-m",
        "cutecheck",
        "hunt",
        "--seed=1",
        "--seconds=600",
        "--subject=algebra",
        f"--out={tmp_path}",
    ]
    with subprocess.Popen([sys.executable, *command], cwd=SUITE_ROOT) as process:
        while process.poll() is None and not tried():
            time.sleep(0.1)
        children = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(number)
    assert process.returncode == (2 if number == signal.SIGTERM else -number)
    assert tried() and not json.loads((tmp_path / "hunt.json").read_text())["complete"]
    deadline = time.monotonic() + 30
    while any(is_running(child.pid) for child in children) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert children and not any(is_running(child.pid) for child in children)


def test_a_cpu_quota_limits_the_workers(tmp_path, monkeypatch):
    (tmp_path / "membership").write_text("0::/\n")
    (tmp_path / "cpu.max").write_text("50000 100000\n")
    monkeypatch.setattr(capacity, "CGROUPS", tmp_path)
    monkeypatch.setattr(capacity, "MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(64))
    monkeypatch.setattr(session, "step_alone", lambda *arguments: (release(), [], {}))
    assert session.Hunt(1, 1, tmp_path, [], []).cores == 1


@pytest.mark.parametrize("at_a_terminal", [True, False])
def test_progress_is_a_bar_at_a_terminal_and_plain_in_a_log(at_a_terminal):
    console = Console(
        file=StringIO(), force_terminal=at_a_terminal, force_interactive=at_a_terminal, _environ={}
    )
    with showing_progress(SimpleNamespace(elapsed=6, seconds=60, streams={}, found=[]), console) as show:
        show()
        show()
    shown = console.file.getvalue()
    assert "6 s of 60: 0 new" in shown and ("\x1b[" in shown) == at_a_terminal
    assert at_a_terminal or shown.count("\n") == 1


def test_the_help_imports_neither_the_dsl_nor_a_subject():
    imported = python("-X", "importtime", "-m", "cutecheck", "hunt", "--help").stderr
    assert "hunt.subjects" in imported and not any(name in imported for name in ("cutlass.cute", "numpy"))


def test_an_operation_that_refuses_more_than_in_an_earlier_hunt_is_a_finding(tmp_path, site):
    earlier = {"subjects": {"algebra": {"tried": {"dice": 10**5, "coalesce": 10**5}, "refused": {}}}}
    (tmp_path / "hunt.json").write_text(json.dumps(earlier))
    ending = hunt(
        tmp_path, "--seconds=1", "--subject=algebra", f"--against={tmp_path}", planted=(site, "!dice")
    )
    assert ending.returncode == 1 and "refused in algebra: dice" in ending.stdout, (
        ending.stdout + ending.stderr
    )
    (line,) = json.loads((tmp_path / "hunt.json").read_text())["refused_more"]
    assert line.startswith("dice of the subject algebra") and f"REFUSES MORE: {line}" in ending.stdout


@pytest.mark.full
def test_a_fault_in_a_view_is_shrunk_to_a_script(tmp_path, site):
    ending = hunt(tmp_path, "--seconds=1", "--subject=tensors", planted=(site, "domain_offset"))
    findings = json.loads((tmp_path / "hunt.json").read_text())["findings"]
    assert ending.returncode == 1 and 0 < len(findings) <= MOST_ALIKE, ending.stdout + ending.stderr
    assert all(found["confirmed"] and "domain_offset" in found["case"] for found in findings)
