"""The checks of programs: what a failure says, whom it hits, and the scripts that they export."""

import re

import pytest
from support.exported import run_script

from cutecheck.base.errors import UnableError
from cutecheck.base.paths import LEDGER
from cutecheck.cases.language import running
from cutecheck.cases.language.checks import ProgramsCompile, ProgramsInKernel, ProgramsOnHost
from cutecheck.cases.language.program import Program, jitted
from cutecheck.cases.language.tables import QUICK, table
from cutecheck.check.workbench import Workbench
from cutecheck.export import script_for
from cutecheck.host.dsl import why_host_code_cannot_run
from cutecheck.host.gpu import machine
from cutecheck.oracle.programs import interpret
from cutecheck.oracle.scalars import UndefinedError

pytestmark = pytest.mark.skipif(bool(why_host_code_cannot_run()), reason="host code can't run here")

CASES = {case.id: case for case in QUICK}
ON_THE_DSL = "'__file__' in globals()"  # the oracle's source has no file
LOSE_A_TRIP = """
from cutlass.base_dsl.ast_helpers import Executor
real = Executor.for_execute
Executor.for_execute = lambda self, body, start, *rest, **named: real(self, body, start + 1, *rest, **named)
"""
REFUSE_LOOPS = "from cutlass.base_dsl.ast_helpers import Executor; Executor.for_execute = None"


def program(name, *body, **fields):
    return Program(name, f"DSL = {ON_THE_DSL}\n" + jitted("n: Int8", *body), ((1,), (2,)), **fields)


def faults(*programs):
    parts = ProgramsOnHost(table("some", list, programs)).perform(Workbench()).parts
    return {part.name: part.fault for part in parts}


def test_a_failure_shows_the_program_its_inputs_and_got_beside_right():
    wrong = program("wrong", "return n, n + Int8(DSL) * (n - Int8(1))")
    heading = "wrong on 1 of 2 rows: result 1 of program(2) is Int8(3); right is Int8(2)"
    assert faults(wrong) == {"wrong": f"{heading}\n{wrong.source}"}


def test_a_type_or_a_zeros_sign_alone_is_a_fault():
    found = faults(
        program("type", "return ((Int8, Uint8)[DSL](n),)"),
        program("zero", "return (Float32(n - n) * (1.0, -1.0)[DSL],)"),
    )
    assert "is Uint8(1); right is Int8(1)" in found["type"]
    assert "is Float32(-0.0); right is Float32(0.0)" in found["zero"]


def test_a_refusal_fails_only_its_own_program_and_only_a_refusal_is_ever_allowed():
    changes_type = "if n > 1:\n    n = 0.5", "return (n,)"
    found = faults(
        program("refused", *changes_type),
        program("right", "return (n,)"),
        program("allowed", *changes_type, refusable_on=">0"),
        program("allowed_once", *changes_type, refusable_on="<1"),
        program("wrong", "return (n + DSL,)", refusable_on=">0"),
    )
    beginnings = {name: re.match(r"\w*", fault)[0] for name, fault in found.items()}
    assert list(beginnings.values()) == ["refused", "", "", "refused", "wrong"]


def test_a_crash_fails_only_its_own_program():
    found = faults(program("right", "return (n,)"), program("aborts", "__import__('os').abort()"))
    assert not found["right"] and found["aborts"].startswith("crashes: the process ended with SIGABRT")


def test_a_program_that_never_ends_on_the_host_is_not_launched():
    body = "x = Uint64(n)", "while x != Uint64(0):\n    x = x * x | Uint64(3)", "return (x,)"
    endless = program("endless", *body)
    (answer,) = running.kernel_answers([endless], "no such target")
    assert running.fault_of(endless, answer).startswith("never ends")


@pytest.mark.parametrize(
    "body", ["return (n // (n - n),)", "return tuple(range(n, 9, n - n))", "return (cells(2, Int8)[0],)"]
)
def test_the_oracle_gives_nothing_for_what_is_undefined(body):
    with pytest.raises(UndefinedError):
        interpret("cells = cute.make_rmem_tensor\n" + jitted("n: Int8", body), [(1,)])


def test_every_program_has_a_name_of_its_own_and_names_only_bugs_of_the_ledger():
    for case in QUICK:
        programs = list(case.programs())
        assert len({each.name for each in programs}) == len(programs) > 0, case.id
        assert all((LEDGER / f"{bug.name}.py").exists() for each in programs for bug in each.bugs), case.id


@pytest.mark.parametrize(
    ("kind", "planted", "symptom"),
    [
        (ProgramsOnHost, LOSE_A_TRIP, "BUG: Float16: wrong on"),
        (ProgramsCompile, REFUSE_LOOPS, "BUG: Float16: refused"),
        (ProgramsInKernel, LOSE_A_TRIP, "BUG: Float16: wrong on"),
    ],
    ids=["host", "compile", "run"],
)
def test_a_script_of_one_program_tells_a_fault_from_the_real_dsl(kind, planted, symptom, tmp_path):
    text = script_for(CASES["carried.types.for"].check(kind), "Float16")
    assert text.count("def program(n: Int32, x") == 1
    real = run_script(text, tmp_path)
    if kind is ProgramsInKernel and machine().lacks("sm_80"):
        assert real.status == 125 and "needs a GPU" in real.verdict, real
        return
    assert real.status == 0, real
    faulty = run_script(text, tmp_path, planted)
    assert faulty.status == 1 and faulty.verdict.startswith(symptom), faulty
    assert "for trip in range(n):" in faulty.output


def test_a_script_of_a_whole_table_keeps_each_text_and_leaves_out_known_bugs(tmp_path):
    chosen = ("docstring_and_long_lines", "Float32.condition_of_if", "non_ascii.variables", "text_in_method")
    ids = ("forms.functions", "carried.chosen", "identifiers.plain")
    programs = [each for name in ids for each in CASES[name].programs() if each.name in chosen]
    text = script_for(ProgramsOnHost(table("some", list, programs)))
    assert [f"{each.name!r}: (" in text for each in programs] == [not each.present_bugs for each in programs]
    assert len(programs) == len(chosen) and (ran := run_script(text, tmp_path)).status == 0, ran


def test_an_unknown_program_is_refused_with_those_that_there_are():
    with pytest.raises(UnableError, match="no program named 'Int7': it has Boolean, Int8"):
        script_for(CASES["carried.types.if"].check(ProgramsOnHost), "Int7")
