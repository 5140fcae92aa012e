"""The hunt: its order of cases, its forks, its rules, and what a user gets from the command."""

import json
import os
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest

from cutecheck.base.errors import UnableError
from cutecheck.base.paths import LEDGER, SUITE_ROOT
from cutecheck.cases.algebra.operations import algebra_case
from cutecheck.check.build import build_case
from cutecheck.host.release import release
from cutecheck.hunt.choices import Choices
from cutecheck.hunt.findings import Outcome
from cutecheck.hunt.forks import judge_in_fork
from cutecheck.hunt.rules import Finding, Rules, read_rule
from cutecheck.hunt.session import Stream
from cutecheck.hunt.shrink import shrink
from cutecheck.hunt.subjects import SUBJECTS
from cutecheck.ledger.entries import read_entry, read_ledger
from cutecheck.oracle.algebra import Layout, run_time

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


def explaining(operation, arguments, kind, symptom, answer=None):
    case = algebra_case(operation.split()[-1], *arguments)
    return Rules(read_ledger([LEDGER]).values()).explaining(
        Finding(operation, case.id, case, kind, symptom, answer)
    )


@pytest.mark.parametrize("subject", SUBJECTS.values(), ids=SUBJECTS)
def test_a_case_comes_from_the_seed_and_its_index_and_again_from_its_choices(subject):
    def ids(seed, indices):
        return {index: subject.case(seed, index)[0].id for index in indices}

    assert ids(3, range(30)) == ids(3, reversed(range(30))) != ids(4, range(30))
    for index in range(30):
        case, made = subject.case(3, index)
        assert subject.draw(Choices(iter(made).__next__), subject.operation(index)).id == case.id


def test_the_cases_that_a_turn_left_are_tried_first():
    stream = Stream()
    first, second = stream.take(10), stream.take(10)
    stream.unfinished += [second[4:], first[7:]]
    assert [stream.take(5) for _ in range(3)] == [range(7, 10), range(14, 20), range(20, 25)]


def test_a_drawn_pipeline_compiles():
    assert "wgmma.mma_async" in build_case(SUBJECTS["pipeline"].case(0, 1)[0]).ptx


@pytest.mark.parametrize(
    ("trouble", "last"),
    [
        (lambda: (os.write(2, b"last words"), os.abort()), Outcome("crash", "SIGABRT: last words")),
        (lambda: os._exit(0), Outcome("crash", "exit status 0")),
        (lambda: time.sleep(60), Outcome("hang", "no answer in 1 s")),
    ],
)
def test_a_death_is_laid_to_its_own_case(trouble, last):
    subject = replace(SUBJECTS["run-time"], judge=lambda case: case() or Outcome("right"), seconds_to_hang=1)
    cases = [lambda: os.write(2, b"noise") * 0, trouble, lambda: None]
    assert list(judge_in_fork(subject, cases)) == [Outcome("right"), last]


def test_a_fault_of_the_hunt_is_not_blamed_on_the_dsl():
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        list(judge_in_fork(replace(SUBJECTS["run-time"], judge=lambda case: 1 / case), [0]))


def test_shrinking_starts_from_the_failure_and_ends_at_the_simplest():
    failing = []

    def fails(choices):
        numbers = choices.several(lambda: choices.below(200), 0.5, 9)
        failing.extend([numbers] * (137 in numbers and 61 in numbers))
        return numbers in failing

    shrink([5, 1, 61, 1, 99, 1, 137, 1, 8, 0], fails, seconds=60)
    assert failing[0] == [5, 61, 99, 137, 8] and min(map(len, failing)) == 2


@pytest.mark.parametrize(
    ("name", "finding"),
    [
        (
            "swizzled_slice_aborts",
            ("swizzled slice_", (Layout((10, 2), (2, 1), (3, 4, 3)), (None, 0)), "crash", "SIGABRT"),
        ),
        ("", ("swizzled slice_", (Layout((8, 2), (2, 1), (3, 4, 3)), (None, 0)), "crash", "SIGABRT")),
        ("", ("swizzled slice_", (Layout((10, 2), (2, 1), (3, 4, 3)), (None, 0)), "crash", "SIGFPE")),
        ("", ("slice_", (Layout((10, 2), (2, 1)), (None, 0)), "crash", "SIGABRT")),
        (
            "swizzled_slice_wrong",
            ("swizzled slice_", (Layout((6, 2), (4, 2), (2, 0, 4)), (0, None)), "wrong", " takes "),
        ),
        ("", ("swizzled slice_", (Layout((8, 2), (4, 2), (2, 0, 4)), (0, None)), "wrong", " takes ")),
        (
            "composition_dynamic_zero_stride_crashes",
            ("composition", (Layout(4, 1), Layout(2, run_time(0))), "crash", "SIGFPE"),
        ),
        ("", ("composition", (Layout(4, 1), Layout(2, run_time(1))), "crash", "SIGFPE")),
        ("", ("composition", (Layout(4, 1), Layout(2, run_time(0))), "wrong", " takes ")),
    ],
)
def test_a_rule_takes_its_own_bug_and_not_its_neighbour(name, finding):
    assert explaining(*finding) == name


def test_a_rule_is_read_without_running_its_script_and_its_errors_name_it(tmp_path):
    script = tmp_path / "mine.py"
    script.write_text(
        f"{HEADER}raise SystemExit\ndef explains(finding: Undefined):\n    return finding.nothing\n"
    )
    with pytest.raises(UnableError, match=r"mine\.py: its rule `explains` fails on the-id: AttributeError"):
        Rules([read_entry(script)]).explaining(Finding("dice", "the-id", None, "wrong", "", None))
    script.write_text(f"{HEADER}def explains(")
    with pytest.raises(UnableError, match=r"mine\.py: its rule `explains` can't be read: SyntaxError"):
        read_rule(script)


def test_a_short_hunt_gives_every_subject_its_turn_and_says_what_did_not_run(tmp_path):
    ending = hunt(tmp_path, "--seconds=1")
    assert ending.returncode == 0, ending.stdout + ending.stderr
    record = json.loads((tmp_path / "hunt.json").read_text())
    assert {*record["subjects"], *record["not_run"]} == set(SUBJECTS)
    assert all(tally["tried"] for tally in record["subjects"].values())
    assert ending.stdout.count("NOT RUN") == len(record["not_run"])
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
    ending = hunt(tmp_path, "--seconds=4", "--subject=algebra", planted=(site, "!dice"))
    assert ending.returncode == 2 and "every static dice" in ending.stderr, ending.stdout + ending.stderr


@pytest.mark.parametrize(
    ("argument", "why"),
    [
        ("--subject=nothing", "no subject 'nothing'"),
        ("--known=absent", "absent does not exist"),
        ("--out=README.md", "can't write"),
    ],
)
def test_bad_input_gets_one_line(tmp_path, argument, why):
    ending = hunt(tmp_path, argument)
    assert ending.returncode == 2 and why in ending.stderr and ending.stderr.count("\n") == 1
