"""The tables' reference, how a known bug excuses a cell, what the default run touches, and the scripts."""

import contextlib
import itertools
from types import SimpleNamespace

import pytest
from support.exported import run_script

from cutecheck.base.errors import UnableError
from cutecheck.base.paths import LEDGER
from cutecheck.cases.arithmetic import limits
from cutecheck.cases.arithmetic import table as checks
from cutecheck.cases.arithmetic.casts import NARROW_CASES
from cutecheck.cases.arithmetic.cells import Argument, Cell, Plan
from cutecheck.cases.arithmetic.flaws import CAUSES, HOST
from cutecheck.cases.arithmetic.operators import FORMS, OPERATOR_TABLES
from cutecheck.cases.arithmetic.rounding import RoundingCheck
from cutecheck.cases.arithmetic.sweeps import SweepCheck
from cutecheck.cases.arithmetic.table import InKernel, OnHost
from cutecheck.check.claim import Part
from cutecheck.check.mismatch import CheckError
from cutecheck.check.parts import Broken, settle
from cutecheck.export import script_for
from cutecheck.oracle.scalars.types import TYPES

TABLES = {table.id: table for table in OPERATOR_TABLES}
E5M2_CAST = next(case for case in NARROW_CASES if case.id == "f32.e5m2.x4")
SIGNED_COMPARISON = """
import cutlass
real = cutlass.Numeric.__ge__
cutlass.Uint16.__ge__ = lambda a, b: real(cutlass.Int16(a), cutlass.Int16(b))
"""
WRONG_FORMAT = """
import cutlass, cutlass.cute as cute
real = cute.TensorSSA.to
cute.TensorSSA.to = lambda a, to: real(real(a, cutlass.Float16) if to.width == 8 else a, to)
"""


def script_of(case, kind, data=None):
    return script_for(case.check(kind), data)


def plan_of(source, arguments, *rows, capability=HOST):
    return Plan(Cell(source, arguments), rows, "legacy", capability)


@pytest.mark.parametrize(
    ("source", "shape", "right"),
    [
        ("a[None, 1]", (2,), (2, 3)),
        ("a[1, (None, 2)]", (2,), (9, 11)),
        ("a.reduce(cute.ReductionOp.ADD, 100, (None, (1, None)))", (2, 3), (102, 104, 110, 112, 118, 120)),
        ("a[None, 0] - a[0, (None, 0)].reshape((1, 2))", (2, 2), (0, 1, -2, -1)),
    ],
)
def test_tensors_count_their_first_mode_fastest(source, shape, right):
    plan = plan_of(source, (Argument("Int32", shape=(2, (2, 3))),), (tuple(range(12)),))
    assert (plan.right.shape, plan.right.rows) == (shape, [right])


def test_a_known_bug_excuses_only_the_values_of_its_model():
    plan = plan_of("a + b", (Argument("Uint64"), Argument("Int32")), (10, -1), (10, 1))

    def verdict(*rows, is_present=True):
        return settle([plan.judge(plan.right._replace(rows=rows))], lambda _: is_present)

    assert verdict(2**32 + 9, 11) == ["signed_to_unsigned_zero_extends"]
    with pytest.raises(
        CheckError, match=r"a \+ b of Uint64, Int32: with a = 10, b = -1 got 4294967305; right is Uint64 9"
    ):
        verdict(2**32 + 9, 11, is_present=False)
    with pytest.raises(CheckError, match="2 of 2 rows differ"):
        verdict(2**32 + 9, 12)
    with pytest.raises(CheckError, match="FIXED"):
        verdict(9, 11)


@pytest.mark.parametrize(
    ("source", "dtype", "number", "got", "excused_on"),
    [
        ("a.to(BFloat16)", "Int32", 1077936129, 2.0**30, [HOST, (8, 0), (8, 9)]),
        ("a.to(Float64).to(BFloat16)", "Int32", 1077936129, 2.0**30, [HOST, (8, 0), (8, 9)]),
        ("a.to(Float64).to(BFloat16)", "Uint64", 1077936129, 2.0**30, [HOST, (8, 0), (8, 9)]),
        ("a.to(BFloat16)", "Float64", 1077936129.0, 2.0**30, []),
        ("Int32(-a)", "Int16", -32768, 32768, [(8, 0), (8, 9), (9, 0)]),
    ],
)
def test_a_bug_is_excused_only_on_the_targets_that_have_it(source, dtype, number, got, excused_on):
    def is_excused(capability):
        plan = plan_of(source, (Argument(dtype),), (number,), capability=capability)
        with contextlib.suppress(CheckError):
            return bool(settle([plan.judge(plan.right._replace(rows=[got]))], lambda _: True))

    assert list(filter(is_excused, [HOST, (8, 0), (8, 9), (9, 0)])) == excused_on


@pytest.mark.parametrize(
    ("version", "lanes", "death", "is_excused"),
    [
        ("4.7.1", 2, "ABRT", True),
        ("4.7.1", 3, "ABRT", False),
        ("4.7.1", 2, "SEGV", False),
        ("4.8.0", 2, "ABRT", False),
    ],
)
def test_a_crash_is_excused_only_where_it_is_modelled(monkeypatch, version, lanes, death, is_excused):
    monkeypatch.setattr(limits, "release", lambda: SimpleNamespace(version=version))
    cell = Cell("a + b", (Argument("BFloat16", shape=(lanes,)), Argument("Int16", shape=(lanes,))))
    crash = Broken(f"the process ended with SIG{death}:", is_crash=True)
    part = OnHost(OPERATOR_TABLES[0]).unanswered(cell, crash)
    with contextlib.nullcontext() if is_excused else pytest.raises(CheckError, match=death):
        assert "host_vector_to_float16_aborts" in settle([part], lambda _: True)


@pytest.mark.parametrize("refusal", ["allowed", "required"])
def test_code_that_cannot_be_linked_was_not_refused(refusal):
    check, cell = OnHost(OPERATOR_TABLES[0]), Cell("-a", (Argument("Int32"),), refusal=refusal)
    assert not check.unanswered(cell, Broken("TypeError: bad operand")).fault
    assert "__x" in check.unanswered(cell, Broken("JIT session error: Symbols not found: [ __x ]")).fault


@pytest.mark.parametrize(
    ("death", "launched", "met"),
    [("SIGSEGV", ["a + b"], ["integer_power_in_kernel_fails"]), ("SIGABRT", ["a + b"], None), ("", None, [])],
)
def test_cells_are_left_out_of_a_kernel_only_for_a_bug_that_shows(monkeypatch, death, launched, met):
    sources = ["a ** 2", "a + b", "a ** b", "pow(a, b)"]
    cells = [Cell(source, (Argument("Int32"), Argument("Int32"))) for source in sources]
    crash = Broken(f"the process ended with {death}", is_crash=True)
    monkeypatch.setattr(limits, "is_present", lambda _: True)
    monkeypatch.setattr(
        checks, "answers_apart", lambda _, some: [crash if death and some == [cells[2]] else True]
    )
    monkeypatch.setattr(InKernel, "answers", lambda _, some, __: [(Part(x.source), 1) for x in some])
    evidence = InKernel(checks.Table(None, "powers", "**", lambda: cells)).attempt(None)
    assert [part.name for part in evidence.parts if not part.fault] == (launched or sources)
    assert evidence.notes == ["3 cells are left out, for the known bug integer_power_in_kernel_fails"] * bool(
        death
    )
    with pytest.raises(CheckError, match=death) if met is None else contextlib.nullcontext():
        assert settle(evidence.parts, lambda _: True) == met


def test_a_kernels_cells_can_be_compiled_with_no_launch():
    cell = Cell("a ** b", (Argument("Float32"), Argument("Float32")))
    assert InKernel(OPERATOR_TABLES[0]).first_broken([cell], limits.INTEGER_POWER) is None


def test_every_model_has_its_script():
    assert [name for name in CAUSES if not (LEDGER / f"{name}.py").is_file()] == []


@pytest.mark.parametrize("form", FORMS)
def test_the_default_run_touches_every_operator_on_every_type(form):
    cells = [cell for name, table in TABLES.items() if name.startswith(f"{form}.") for cell in table.cells()]
    side = int(FORMS[form][0] == "literal")
    for source in {cell.source for cell in cells} - {"a and b", "a or b"}:
        takes = {
            name
            for name, own in TYPES.items()
            if not (own.is_float and source.split()[1].strip("=") in ("&", "|", "^", "<<", ">>"))
        }
        assert {cell.arguments[side].dtype for cell in cells if cell.source == source} == takes
    if form in ("run_time", "folded", "constant_left", "constant_right", "tensor"):
        assert {tuple(x.dtype for x in cell.arguments) for cell in cells} == set(
            itertools.product(TYPES, TYPES)
        )


@pytest.mark.parametrize(
    ("case", "kind", "data", "fault", "verdict"),
    [
        (
            TABLES["run_time.comparisons"],
            OnHost,
            "a >= b of Uint16, Uint16",
            SIGNED_COMPARISON,
            "got False; right is",
        ),
        (E5M2_CAST, RoundingCheck, None, WRONG_FORMAT, "which rounds on the way"),
    ],
    ids=["cell", "ptx"],
)
def test_a_script_exits_0_and_under_a_fault_1(case, kind, data, fault, verdict, tmp_path):
    text = script_of(case, kind, data)
    assert (ran := run_script(text, tmp_path)).status == 0, ran
    assert (ran := run_script(text, tmp_path, fault)).status == 1 and verdict in ran.verdict, ran


def test_a_whole_table_s_script_leaves_out_the_known_bugs(tmp_path):
    assert (ran := run_script(script_of(TABLES["folded.sums"], OnHost), tmp_path)).status == 0, ran


@pytest.mark.parametrize(
    ("case", "kind", "data"),
    [(TABLES["run_time.sums"], InKernel, "a + b of Int8, Float16"), (E5M2_CAST, SweepCheck, None)],
    ids=["cell", "sweep"],
)
@pytest.mark.sm_89
def test_a_script_for_a_gpu_exits_0_and_under_a_fault_1(case, kind, data, tmp_path):
    text, fault = script_of(case, kind, data), WRONG_FORMAT + "cutlass.Int8.__add__ = cutlass.Int8.__sub__"
    assert (ran := run_script(text, tmp_path)).status == 0, ran
    assert (ran := run_script(text, tmp_path, fault)).status == 1 and "; right is" in ran.verdict, ran


def test_an_unknown_cell_is_refused():
    with pytest.raises(UnableError, match="has no cell 'a - b'"):
        script_of(TABLES["run_time.sums"], OnHost, "a - b")
