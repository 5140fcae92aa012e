"""The tables, their shared compiles, their references and their scripts."""

import math
import random
from collections import Counter

import numpy as np
import pytest
from support.exported import run_script

from cutecheck.cases.intrinsics.availability import lack
from cutecheck.cases.intrinsics.batch import batch_of
from cutecheck.cases.intrinsics.checks import CallPtxCheck, CallValuesCheck
from cutecheck.cases.intrinsics.row import Row, Table
from cutecheck.cases.intrinsics.suite import INTRINSIC_CASES
from cutecheck.cases.intrinsics.tables import TABLES
from cutecheck.export import script_for
from cutecheck.host.gpu import machine
from cutecheck.oracle.intrinsics.floats import ieee
from cutecheck.standalone.records import first_record, record_fault
from kernels.intrinsics.calls import CELL_AT, RESULTS_AT, Call

CASES = {case.id: case for case in INTRINSIC_CASES}
SWAPS_OPERANDS = """
import cutlass.cute as cute
real = cute.arch.shuffle_sync
cute.arch.shuffle_sync = lambda value, offset, **rest: real(offset, value, **rest)
"""


def test_no_two_rows_of_a_table_have_one_name():
    names = Counter((table.name, row.name) for table in TABLES.values() for row in table.rows)
    assert [name for name, count in names.items() if count > 1] == []


def test_a_row_that_does_not_compile_costs_only_itself():
    good, bad = (Row("arch.popc(a)", f"s32 -> {gives}", "popc.b32 x0, a", None) for gives in ("s32", "u32"))
    table = Table("two", [good, bad])
    assert batch_of(table, good, "sm_80", None).ptx_fault(good) == ""
    assert "returns ['Int32']; right is ['Uint32']" in batch_of(table, bad, "sm_80", None).message


def test_a_call_that_might_hang_is_not_launched():
    row = Row("arch.barrier(barrier_id=1)", "", "bar.sync 2", lambda _: [])
    assert "not launched" in batch_of(Table("one", [row], waits=True), row, "sm_80", None).run_fault(row)


@pytest.mark.parametrize(
    ("source", "since", "lacking"),
    [
        ("arch.popc(a)", "4.0", ""),
        ("arch.no_such(a)", "0", "cutlass.cute.arch.no_such"),
        ("arch.sync_warp(no_such=1)", "0", "cutlass.cute.arch.sync_warp(no_such=)"),
        ("arch.popc(a)", "99", "working arch.popc in this form, which came in 99"),
    ],
)
def test_what_a_release_lacks_is_named(source, since, lacking):
    assert lack(Row(source, "", "", None, since=since)) == lacking


@pytest.mark.parametrize(
    ("offset", "right", "fault"),
    [
        (RESULTS_AT, [0x01A5], ""),
        (RESULTS_AT, [(0, 9)], "x0 is 421; right is within (0, 9)"),
        (CELL_AT, [None], "byte 129 of its record was overwritten"),
        (CELL_AT, [None, 7], "cell[0] is 263; right is 7"),
    ],
)
def test_a_record_is_compared_whole(offset, right, fault):
    call, inputs = Call("", "u16", "u16", "u64"), [3, 7, 7]
    record = bytearray(first_record(call, inputs))
    record[offset + 1] = 1
    assert record_fault(call, inputs, right, bytes(record)) == fault


@pytest.mark.parametrize("name", ["add", "mul", "div", "sqrt"])
def test_the_reference_rounds_as_numpy_does_and_its_modes_enclose_that(name):
    rng, theirs = random.Random(0), getattr(np, {"mul": "multiply", "div": "divide"}.get(name, name))
    for _ in range(100):
        inputs = [float(np.float32(2 ** rng.uniform(-70, 60))) for _ in range(theirs.nin)]
        down, nearest, up = (ieee(name, "f32", inputs, mode) for mode in ("rm", "rn", "rp"))
        assert nearest == theirs(*map(np.float32, inputs))
        assert nearest in (down, up) and up in (down, np.nextafter(np.float32(down), np.float32(math.inf)))


@pytest.mark.parametrize("kind", [CallPtxCheck, CallValuesCheck])
@pytest.mark.parametrize(("planted", "status"), [("", 0), (SWAPS_OPERANDS, 1)], ids=["real", "faulty"])
def test_a_script_tells_the_real_dsl_from_a_faulty_one(kind, planted, status, tmp_path):
    if kind is CallValuesCheck and not machine().card:
        if planted:
            pytest.skip("needs a GPU")
        status = 125
    check = CASES["warp-arch.shuffle_sync"].check(kind)
    ran = run_script(script_for(check, "arch.shuffle_sync(a, b) of s32 s32"), tmp_path, planted)
    assert ran.status == status, ran
    assert {0: "RIGHT", 1: "BUG: arch.shuffle_sync", 125: "it needs a GPU"}[status] in ran.verdict


def test_a_routine_has_a_script(tmp_path):
    ran = run_script(script_for(CASES["functions-math.erf"].check(CallPtxCheck)), tmp_path)
    assert ran.status == 0, ran
