"""A check must compare something, and one that has many parts fails for just those that are wrong."""

import os
import time
from argparse import Namespace
from dataclasses import dataclass

import pytest

from cutecheck.cases.copies.warp_copies import ASYNC_CASES
from cutecheck.cases.selecting import each, narrow
from cutecheck.check import parts
from cutecheck.check.case import Case
from cutecheck.check.claim import ExpectedBug, Part
from cutecheck.check.kinds.layouts import LayoutCheck
from cutecheck.check.kinds.ptx import PtxCheck, WiringCheck
from cutecheck.check.kinds.values import ValuesCheck
from cutecheck.check.mismatch import CheckError
from cutecheck.check.parts import Broken, answers_apart, answers_by_halving, settle
from cutecheck.check.workbench import Workbench

CASE = ASYNC_CASES[0]
SIGNED = [ExpectedBug("signed", "as if signed")]


@dataclass
class NothingBuilt:
    ptx = ""
    function = None


@pytest.mark.parametrize(
    "check", [LayoutCheck(CASE, dict), PtxCheck(CASE, "mma", lambda _: []), ValuesCheck(CASE, lambda _: [])]
)
def test_a_check_that_compared_nothing_fails(check):
    with pytest.raises(CheckError, match="compared nothing"):
        check.perform(Workbench(built={CASE.id: NothingBuilt()}))


def test_a_case_cannot_forget_its_checks():
    class Forgetful(Case):
        id = instruction = "forgetful"

    with pytest.raises(TypeError, match="checks"):
        Forgetful(None)
    with pytest.raises(ValueError, match="must have one WiringCheck, and has 0"):
        each(WiringCheck, [CASE])
    with pytest.raises(ValueError, match="there is no case"):
        each(PtxCheck, [])


@pytest.mark.parametrize(
    ("args", "full", "wanted"),
    [
        (["tests"], False, [0, 1]),
        (["tests"], True, [0, 1, 2]),
        (["a.py::test_it[{2}]"], False, [2]),
        (["a.py::test_it[{2}]", "b.py"], False, [0, 1, 2]),
        (["a.py::test_it[{1}]", "a.py::test_other[{2}]"], True, [1]),
        (["a.py::test_it"], False, [0, 1]),
    ],
)
def test_only_the_checks_that_will_run_get_items(args, full, wanted):
    ids = [case.id for case in ASYNC_CASES[:3]]
    markers = [each(PtxCheck, ASYNC_CASES[:3], sample=ids[:2]).mark]
    config = Namespace(args=[x.format(*ids) for x in args], option=Namespace(cutecheck_full=full))
    narrow(Namespace(config=config, definition=Namespace(name="test_it", own_markers=markers)))
    assert [parameter.id for parameter in markers[0].args[1]] == [ids[place] for place in wanted]


def squares(items):
    for item in items:
        if item == "abort":
            os.write(2, b"last words")
            os.abort()
        if item == "exit":
            os._exit(0)
        if item == "hang":
            time.sleep(99)
    return [item**2 for item in items]


@pytest.mark.parametrize("answers", [answers_by_halving, answers_apart])
def test_a_refusal_is_one_items(answers):
    *before, refused, after = answers(squares, [1, 2, 3, None, 5])
    assert (before, after) == ([1, 4, 9], 25)
    assert refused.message.startswith("TypeError") and not refused.is_crash


@pytest.mark.parametrize(("item", "words"), [("abort", "SIGABRT: last words"), ("exit", "exit status 0")])
def test_a_crash_is_one_items(item, words):
    assert answers_apart(squares, [item, 3])[1] == 9
    assert words in answers_apart(squares, [item])[0].message


def test_a_hang_is_one_items(monkeypatch):
    assert answers_apart(squares, [2]) == [4]
    monkeypatch.setattr(parts, "SECONDS", 0.5)
    assert answers_apart(squares, ["hang"]) == [Broken("the process ended with time-out:", is_crash=True)]


def test_a_fault_that_needs_company_is_not_lost():
    first, second = answers_by_halving(lambda items: [1 / (2 - len(items))], ["a", "b"])
    assert "only together" in first.message and second == 1


def test_a_known_bug_excuses_only_its_own_part_and_symptom():
    excused = Part("u8 < u8", "wrong, as if signed", SIGNED)
    assert settle([Part("s8 < s8"), excused], lambda name: True) == ["signed"]
    for part, words in (
        (Part("u16 < u16", "wrong, as if signed"), "as if signed"),
        (Part("u16 < u16", "wrong", SIGNED), "wrong"),
        (Part("u16 < u16", "", SIGNED), r"FIXED\? signed"),
    ):
        with pytest.raises(CheckError, match=f"^u16 < u16: .*{words}") as caught:
            settle([excused, part], lambda name: True)
        assert caught.value.data == part.name
    with pytest.raises(CheckError, match="as if signed"):
        settle([excused], lambda name: False)
