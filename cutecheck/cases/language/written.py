"""The programs that are written out in forms/, a file for each subject. docs/language.md has the format."""

import re
import textwrap
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from cutecheck.cases.language.program import (
    CRASH,
    EVERY_RELEASE,
    INVALID,
    REFUSED,
    WRONG,
    Program,
    filled,
    is_installed,
    jitted,
)
from cutecheck.cases.language.regions import RUN_TIME, region
from cutecheck.check.claim import ExpectedBug

FOLDER = Path(__file__).with_name("forms")
SUBJECTS = sorted(path.stem for path in FOLDER.glob("*.txt"))
PARAMETERS = "n: Int32, a: Int32, b: Int32"
ROWS = tuple((n, a, b) for n, (a, b) in product(range(4), [(5, -7), (-3, 11), (0, 2), (2, 2)]))
SYMPTOMS = {"wrong": WRONG, "refused": REFUSED, "invalid": INVALID, "crash": CRASH}
NOTED = """\
def new_log():
    log = cute.make_rmem_tensor(1, Int32)
    log[0] = 0
    return log
def noted(log, digit, value):
    log[0] = log[0] * 10 + digit
    return value"""

REGION = re.compile(r"^( *)REGION:\n((?:\1 .*\n)+)", re.MULTILINE)
REFUSABLE = re.compile(r"# may be refused(?: on (?P<releases>\S+))?(?:: .+)?")
BUG = re.compile(
    r"# bug (?P<name>\w+)(?: in (?P<kinds>[a-z ]+?))?(?: on (?P<releases>\S+))?"
    r": (?P<symptom>\w+) ?(?P<words>.*)"
)


def written_programs(subject: str) -> Iterator[Program]:
    """A form with a `REGION:` gives a program for each kind of run-time region."""
    _, *forms = re.split(r"^## ", (FOLDER / f"{subject}.txt").read_text(encoding="utf-8"), flags=re.MULTILINE)
    for form in forms:
        name, *lines = form.strip().splitlines()
        remarks = [line for line in lines if line.startswith("#")]
        text = "".join(f"{line}\n" for line in lines if line not in remarks)
        for kind in RUN_TIME if REGION.search(text) else [""]:
            definitions, _, body = filled(_in_region(text, kind), NOTED=NOTED).rpartition("---\n")
            source = definitions + jitted(PARAMETERS, body.rstrip())
            yield Program(f"{name}.{kind}".rstrip("."), source, ROWS, *_expectations(remarks, kind))


def _in_region(text: str, kind: str) -> str:
    def replacement(found: re.Match[str]) -> str:
        return textwrap.indent(region(kind, textwrap.dedent(found[2]).rstrip()), found[1]) + "\n"

    return REGION.sub(replacement, text)


def _expectations(remarks: list[str], kind: str) -> tuple[str, tuple[ExpectedBug, ...]]:
    refusable_on, bugs = "", []
    for remark in remarks:
        if refusable := REFUSABLE.fullmatch(remark):
            refusable_on = refusable["releases"] or EVERY_RELEASE
        elif not (bug := BUG.fullmatch(remark)):
            raise ValueError(f"a form's remark must name a bug or allow a refusal, unlike {remark!r}")
        elif kind in (bug["kinds"] or kind).split(" ") and is_installed(bug["releases"] or EVERY_RELEASE):
            bugs.append(ExpectedBug(bug["name"], f"{SYMPTOMS[bug['symptom']]}.*({bug['words']})"))
    return refusable_on, tuple(bugs)
