"""The generator of programs, and the hunt for faults with it."""

import contextlib
from itertools import islice

import pytest

from cutecheck.base.paths import LEDGER
from cutecheck.cases.language.generated import expressions, statements, untaken, watching
from cutecheck.cases.language.generated.drafting import draft, states_after
from cutecheck.cases.language.generated.scope import POLICIES
from cutecheck.cases.language.generated.shrinking import simpler_drafts
from cutecheck.cases.language.generated.tree import Draft, Node, block
from cutecheck.export import script_for
from cutecheck.host.dsl import why_host_code_cannot_run
from cutecheck.hunt.findings import RIGHT, WRONG
from cutecheck.hunt.rules import Finding, Rules
from cutecheck.hunt.shrink import Drawn, shrink
from cutecheck.hunt.subjects.programs import PROGRAMS, case_of
from cutecheck.ledger.entries import read_ledger
from cutecheck.oracle.programs import interpret
from cutecheck.oracle.scalars import UndefinedError


def test_every_program_is_defined_on_every_row_and_every_construct_occurs(monkeypatch):
    used = set()
    for makers in (expressions.MAKERS, statements.MAKERS):
        for kind, maker in makers.items():
            monkeypatch.setitem(makers, kind, lambda *x, kind=kind, maker=maker: used.add(kind) or maker(*x))
    for policy in POLICIES:
        for seed in range(100, 110):
            program = draft(policy, seed).program("")
            assert all(interpret(program.source, program.rows)), program.source
    assert used == {*expressions.MAKERS, *statements.MAKERS}


def test_a_seed_fixes_the_program():
    assert draft("loops", 3) == draft("loops", 3) != draft("loops", 4)


def test_a_simpler_program_is_still_defined():
    for policy in POLICIES:
        simpler = [each.program("") for each in islice(simpler_drafts(draft(policy, 0)), 0, 30, 3)]
        assert simpler and all(interpret(each.source, each.rows) for each in simpler)


@pytest.mark.parametrize("is_present", [True, False])
def test_a_known_bugs_trigger_is_avoided_only_where_it_is_present(is_present, monkeypatch):
    monkeypatch.setattr(watching, "is_present", lambda bug: is_present)
    assert watching.has_known_form("p and noted(log, 1, q)") == is_present
    assert not watching.has_known_form("noted(log, 1, p) & q")
    widened = watching.watched_text("convert", "Uint64(<0>)", 1)
    assert eval(widened.replace("<0>", "Int8(1)"), watching.watching_namespace()) == 1
    with pytest.raises(UndefinedError) if is_present else contextlib.nullcontext():
        eval(widened.replace("<0>", "Int8(-1)"), watching.watching_namespace())


def test_only_the_order_of_targets_and_the_one_negation_that_meet_a_bug_are_avoided(monkeypatch):
    monkeypatch.setattr(watching, "is_present", lambda bug: True)
    assert watching.has_known_form("if p: items[0], state.x = q, r")
    assert not watching.has_known_form("items[0], state.x = q, r\nif p: state.x, items[0] = q, r")
    negated, names = watching.watched_text("-", "(-<0>)", 1), watching.watching_namespace()
    assert eval(negated.replace("<0>", "Int16(-32767)"), names) == 32767
    assert eval(negated.replace("<0>", "Int32(-32768)"), names) == 32768
    with pytest.raises(UndefinedError):
        eval(negated.replace("<0>", "Int16(-32768)"), names)


WRAPS = "for i in watched_range(m, m + 3, -1):\n    pass"


@pytest.mark.parametrize(
    ("text", "is_avoided"),
    [
        ("if m < 0:\n    <0>", True),
        ("if m < 0:\n    pass\nelif m > 0:\n    pass\nelse:\n    <0>", True),
        ("if m < 0:\n    items[0] = m\n    m = Int32(0)\n    <0>", False),
        ("if m < 0:\n    m //= 0\n    <0>", False),
        ("if m < 0:\n    for i in watched_range(Uint64(1), Uint64(2**64 - 2)): pass", True),
        ("if cutlass.const_expr(False):\n    <0>", False),
    ],
)
def test_a_long_loop_is_avoided_in_a_branch_that_is_not_taken(text, is_avoided, monkeypatch):
    statement = Node("if", text, (Node("for", WRAPS),))
    start = Draft((), (("m", "Int32"),), (("items", "items = [7]"),), block(), (), ((2**31 - 1,),))
    monkeypatch.setattr(untaken, "is_present", lambda bug: False)
    assert states_after(start, [statement])
    monkeypatch.setattr(untaken, "is_present", lambda bug: True)
    with pytest.raises(UndefinedError) if is_avoided else contextlib.nullcontext():
        [state] = states_after(start, [statement])
        assert (state["m"], state["items"]) == (2**31 - 1, [7])


def test_abs_avoids_only_the_lowest_int32(monkeypatch):
    monkeypatch.setattr(watching, "is_present", lambda bug: True)
    magnitude, names = watching.watched_text("abs", "abs(<0>)", 1), watching.watching_namespace()
    assert eval(magnitude.replace("<0>", "Int32(1 - 2**31)"), names) == 2**31 - 1
    with pytest.raises(UndefinedError):
        eval(magnitude.replace("<0>", "Int32(-2**31)"), names)


ADDS_ITS_FLAG = "def program(n: Int32, c: Boolean):\n for i in range(n):\n  n = c + i\n  c = i < n"
NEGATES_ITS_FLAG = "def program(x: Float32, c: Boolean):\n x = -min(BFloat16(c), c)"
TIMES_ITS_FLAG = "def program(x: Float64, c: Boolean):\n x = Float64(-1) * c"
OFF_BY_ONE = "result 0 of program(3, 1) is Int32(4); right is Int32(5)"
LOST_SIGN = "result 7 of program(0) is BFloat16(0.0); right is BFloat16(-0.0)"
UNLINKED = "JIT session error: Symbols not found: [ __truncsfbf2 ]"


@pytest.mark.parametrize(
    ("source", "symptom", "in_kernel", "bug"),
    [
        (ADDS_ITS_FLAG, OFF_BY_ONE, True, "boolean_in_loop_added_as_false"),
        (ADDS_ITS_FLAG, OFF_BY_ONE, False, ""),
        (ADDS_ITS_FLAG.replace("c = i < n", "pass"), OFF_BY_ONE, True, ""),
        (ADDS_ITS_FLAG.replace("c + i", "c & i"), OFF_BY_ONE, True, ""),
        (NEGATES_ITS_FLAG, LOST_SIGN, True, "negated_zero_loses_sign"),
        (TIMES_ITS_FLAG, LOST_SIGN, True, "negated_zero_loses_sign"),
        (TIMES_ITS_FLAG.replace("-1", "-1.0"), LOST_SIGN, True, "negated_zero_loses_sign"),
        (TIMES_ITS_FLAG.replace("-1", "-1 | Int32(x)"), LOST_SIGN, True, "negated_zero_loses_sign"),
        (TIMES_ITS_FLAG.replace("-1", "-2"), LOST_SIGN, True, ""),
        (TIMES_ITS_FLAG.replace("-1", "-1.5"), LOST_SIGN, True, ""),
        (TIMES_ITS_FLAG.replace("-1", "x + -1"), LOST_SIGN, True, ""),
        (TIMES_ITS_FLAG.replace("-1", "min(-1, x)"), LOST_SIGN, True, ""),
        (TIMES_ITS_FLAG.replace("-1", "abs(-1)"), LOST_SIGN, True, ""),
        (TIMES_ITS_FLAG.replace("* c", "* x"), LOST_SIGN, True, ""),
        (NEGATES_ITS_FLAG, LOST_SIGN, False, ""),
        (NEGATES_ITS_FLAG, LOST_SIGN.replace("-0.0", "-1.0"), True, ""),
        ("x = BFloat16(n)", UNLINKED, False, "host_rounding_routine_missing"),
        (ADDS_ITS_FLAG, OFF_BY_ONE.replace("(5)", "(50)"), True, ""),
        (NEGATES_ITS_FLAG.replace("-min", "x * min"), LOST_SIGN, True, ""),
        (NEGATES_ITS_FLAG.replace("BFloat16(c)", "BFloat16(x)"), LOST_SIGN, True, ""),
        ("x = BFloat16(n)", UNLINKED, True, ""),
        ("x = Float16(n)", UNLINKED, False, ""),
    ],
)
def test_a_rule_explains_only_what_looks_like_its_bug(source, symptom, in_kernel, bug):
    facts = {"source": source, "traits": ["Boolean"], "in_kernel": in_kernel}
    finding = Finding("programs", "loops", "program-0", WRONG, symptom, facts)
    assert Rules(list(read_ledger([LEDGER]).values())).explaining(finding) == bug


@pytest.mark.skipif(bool(why_host_code_cannot_run()), reason="host code can't run here")
def test_a_planted_fault_is_found_and_shrunk_to_a_few_lines(monkeypatch):
    from cutlass.base_dsl.ast_helpers import Executor

    def two_trips_a_test(self, test, body, *rest, real=Executor.while_execute):
        return real(self, test, lambda *carried: body(*body(*carried)), *rest)

    def first_wrong(cases):
        return next((place for place, x in enumerate(PROGRAMS.judge(cases)) if x.kind == WRONG), None)

    with monkeypatch.context() as patch:
        patch.setattr(Executor, "while_execute", two_trips_a_test)
        cases = [case_of(draft("loops", seed)) for seed in range(8)]
        small = shrink(PROGRAMS, "loops", Drawn(cases[first_wrong(cases)]), first_wrong, seconds=600)
        (outcome,) = PROGRAMS.judge([small])
    assert "while" in PROGRAMS.traits(small) and small.program.source.count("\n") <= 8, small.program.source
    assert len(small.program.rows) == 1 and "right is" in outcome.symptom and "| while " in outcome.symptom
    assert small.program.source in script_for(small.checks()[outcome.check], outcome.data)
    assert PROGRAMS.judge([small])[0].kind == RIGHT
