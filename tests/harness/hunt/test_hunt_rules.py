"""The ledger's rules: what they may read, and that each takes its own bug alone."""

import ast
import json
import subprocess
import sys
from dataclasses import fields, replace

import pytest

from cutecheck.base.errors import UnableError
from cutecheck.base.paths import LEDGER, SUITE_ROOT
from cutecheck.cases.algebra.operations import algebra_case
from cutecheck.hunt.findings import Outcome
from cutecheck.hunt.rules import Finding, Rules, read_rule
from cutecheck.hunt.subjects import SUBJECTS
from cutecheck.hunt.work import finding_of
from cutecheck.ledger.entries import read_entry, read_ledger
from cutecheck.oracle.algebra import Layout, run_time

HEADER = (
    '# /// cutecheck\n# title = "t"\n# dsl = ">=4"\n# cuda = ">=12"\n# gpu = "none"\n# symptom = "s"\n# ///\n'
)
RULES = Rules(list(read_ledger([LEDGER]).values()))
ZERO_STRIDE = "composition_dynamic_zero_stride_crashes"
PUBLIC = {field.name for field in fields(Finding) if not field.name.startswith("_")}


def finding(operation, arguments, kind, symptom, answer=None, cpu="x86_64"):
    case = algebra_case(operation.split()[-1], *arguments)
    subject = SUBJECTS["run-time" if case.kernel.run_time else "algebra"]
    return replace(finding_of(subject, operation, case, Outcome(kind, symptom, answer)), cpu=cpu)


def sliced(layout, kind, symptom):
    return finding("swizzled slice_", (layout, (None, 0)), kind, symptom)


def composed(stride, kind, symptom, cpu="x86_64"):
    return finding("composition", (Layout(4, 1), Layout(2, run_time(stride))), kind, symptom, cpu=cpu)


@pytest.mark.parametrize(
    ("name", "found"),
    [
        ("swizzled_slice_aborts", sliced(Layout((10, 2), (2, 1), (3, 4, 3)), "crash", "SIGABRT")),
        ("", sliced(Layout((8, 2), (2, 1), (3, 4, 3)), "crash", "SIGABRT")),
        ("", sliced(Layout((10, 2), (2, 1), (3, 4, 3)), "crash", "SIGFPE")),
        ("", finding("slice_", (Layout((10, 2), (2, 1)), (None, 0)), "crash", "SIGABRT")),
        ("swizzled_slice_wrong", sliced(Layout((6, 2), (4, 2), (2, 0, 4)), "wrong", " takes ")),
        ("", sliced(Layout((8, 2), (4, 2), (2, 0, 4)), "wrong", " takes ")),
        (ZERO_STRIDE, composed(0, "crash", "SIGFPE")),
        ("", composed(1, "crash", "SIGFPE")),
        ("", composed(0, "wrong", " takes ")),
        (ZERO_STRIDE, composed(0, "wrong", " takes ", cpu="aarch64")),
    ],
)
def test_a_rule_takes_its_own_bug_and_not_its_neighbour(name, found):
    assert RULES.explaining(found) == name


@pytest.mark.parametrize("subject", SUBJECTS.values(), ids=SUBJECTS)
def test_facts_are_plain_and_no_rule_trips_over_another_subject(subject):
    for index in range(len(subject.method.operations)):
        case = subject.case(1, index)[0]
        for kind in ("crash", "refused"):
            found = finding_of(subject, subject.operation(index), case, Outcome(kind, "unheard of"))
            assert json.dumps(found.facts) and not RULES.explaining(found)


def test_our_rules_read_only_documented_fields():
    nodes = [node for entry, _ in RULES.rules for node in ast.walk(ast.parse(entry.path.read_text()))]
    read = {x.attr for x in nodes if isinstance(x, ast.Attribute) and ast.unparse(x.value) == "finding"}
    assert read and read <= PUBLIC
    assert all(f"| `{name}` |" in (SUITE_ROOT / "docs/hunt.md").read_text() for name in PUBLIC)


def test_a_stored_rule_that_reads_the_case_and_the_answer_still_works(tmp_path):
    (script := tmp_path / "stored.py").write_text(
        f"{HEADER}def explains(finding):\n"
        "    start, *rest = finding.answer\n"
        "    is_mine = finding.case.arguments[0].flat == [(4, 1)]\n"
        "    return is_mine and not finding.case.fault((start - 1, *rest))\n"
    )
    rules = Rules([read_entry(script)])
    for start, name in ((1, "stored"), (2, "")):
        answer = (start, (0, 0, 0), 0, 4, 1)
        assert rules.explaining(finding("coalesce", (Layout(4, 1),), "wrong", "", answer)) == name
    assert rules.explaining(Finding("a newer subject", "coalesce", "id", "wrong", "")) == ""


def test_a_rule_is_read_without_running_its_script_and_its_errors_name_it(tmp_path):
    script = tmp_path / "mine.py"
    script.write_text(
        f"{HEADER}raise SystemExit\ndef explains(finding: Undefined):\n    return finding.nothing\n"
    )
    with pytest.raises(UnableError, match=r"mine\.py: its rule `explains` fails on the-id: AttributeError"):
        Rules([read_entry(script)]).explaining(Finding("algebra", "dice", "the-id", "wrong", ""))
    script.write_text(f"{HEADER}def explains(")
    with pytest.raises(UnableError, match=r"mine\.py: its rule `explains` can't be read: SyntaxError"):
        read_rule(script)


def test_a_division_by_zero_raises_no_alarm_on_a_cpu_where_it_does_not_trap():
    on_arm = "import platform, runpy, sys; platform.machine = lambda: 'aarch64'; "
    on_arm += "runpy.run_path(sys.argv[1], run_name='__main__')"
    command = [sys.executable, "-c", on_arm, LEDGER / f"{ZERO_STRIDE}.py"]
    ending = subprocess.run(command, capture_output=True, text=True)
    assert ending.returncode == 125 and ending.stdout.startswith("CANNOT TELL") and "trap" in ending.stdout
