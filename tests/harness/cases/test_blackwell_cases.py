"""Blackwell's sample, its reading of the PTX, its honesty about the run depth, and its exported scripts."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from support.exported import run_script

from cutecheck.base.errors import UnableError
from cutecheck.cases.blackwell.checks import (
    CompileRefused,
    OperationRefused,
    VariantInstructions,
    VariantLayouts,
)
from cutecheck.cases.blackwell.forbidden import OPERATION_CASES, USE_CASES
from cutecheck.cases.blackwell.runs import RUN_CASES
from cutecheck.cases.blackwell.tcgen05_mma import OPERATIONS, SAMPLE_CASES, ns_of, options, sample
from cutecheck.cases.blackwell.tensor_memory import ALLOCATION_CASES
from cutecheck.cases.blackwell.unproven import DOUBT, NEVER_RUN, Assembles, UnprovenValues
from cutecheck.check.claim import Evidence
from cutecheck.check.kinds.values import ValuesCheck
from cutecheck.check.mismatch import CheckError
from cutecheck.check.workbench import Workbench
from cutecheck.export import script_for
from cutecheck.oracle.formats import FORMATS
from cutecheck.standalone.batches import issued_by_variant, issued_fault
from cutecheck.standalone.modes import refusal_fault

TCGEN05 = "import cutlass.cute as cute; t = cute.nvgpu.tcgen05; "
MMA_PTX = """
elect.sync %r1|%p1, -1;
mov.b32 %r2, 0; mov.pred %p3, -1; mov.b32 %r3, 135267472; mov.b32 %r4, 16;
mov.b64 %rd1, -9223301668108492032; mov.b64 %rd2, 4611756662049540418;
tcgen05.mma.cta_group::1.kind::f16.collector::a::discard [%r4], %rd2, %rd1, %r3, {%r2, %r2, %r2, %r2}, %p3;
bar.sync 0;
bar.sync 0;
"""


@pytest.mark.parametrize("ctas", [1, 2])
@pytest.mark.parametrize("name", OPERATIONS)
def test_the_sample_has_every_n_every_pair_of_options_and_every_flag(name, ctas):
    forms, variants = OPERATIONS[name].forms(ctas), sample(name, ctas)
    taken = [variant.form for variant in variants]
    assert {(x.m, x.n) for x in taken} == {(x.m, n) for x in forms for n in ns_of(x)}
    assert {pair for x in taken for pair in combinations(options(x), 2)} == {
        pair for x in forms for pair in combinations(options(x), 2)
    }
    assert len({field for x in variants for field in x.kernel.fields}) == (2 if name == "MmaI8Op" else 6)
    assert len({variant.name for variant in variants}) == len(variants)


def test_each_variant_has_its_own_instructions_and_their_fields():
    (fields,), nothing = issued_by_variant(MMA_PTX)
    right = {
        "N": 64,
        "A type": "bf16",
        "A start": 0x9420,
        "B swizzle": "64B",
        "accumulate": 1,
        "elected": True,
    }
    assert issued_fault([fields], [right]) == ""
    assert issued_fault([fields], [right | {"N": 72}]) == "N is 64; right is 72"
    assert issued_fault(nothing, [{"opcode": "tcgen05.mma"}]) == "the PTX has nothing; right is tcgen05.mma"


def test_an_operand_that_is_no_constant_does_not_pass():
    unknown = issued_by_variant(MMA_PTX.replace("mov.b32 %r3, 135267472", "mov.b32 %r3, %clock"))[0]
    assert issued_fault(unknown, [{"N": 64}])


def test_a_missing_name_is_no_refusal():
    with pytest.raises(AttributeError):
        refusal_fault(lambda: np.no_such_name, "a rule")


def test_a_variant_that_breaks_the_compile_fails_alone():
    good = ALLOCATION_CASES[0].variants()[:2]
    bad = replace(good[0], kernel=replace(good[0].kernel, columns=48))
    case = replace(ALLOCATION_CASES[0], variants=lambda: [bad, *good])
    assert [bool(x.fault) for x in VariantInstructions(case).attempt(Workbench()).parts] == [
        True,
        False,
        False,
    ]


@pytest.mark.parametrize("case", RUN_CASES, ids=lambda case: case.id)
def test_a_run_has_data_that_fits_and_changes_something(case):
    trial, operands = case.trial(), {operand.name: operand for operand in case.operands()}
    for name, values in [*trial.inputs.items(), *trial.expected.items()]:
        assert (values.shape, values.dtype) == (operands[name].shape, FORMATS[operands[name].dtype].storage)
    assert all(not np.array_equal(values, trial.inputs.get(name)) for name, values in trial.expected.items())


def test_a_run_says_that_it_is_unproven_whether_it_passes_or_fails(monkeypatch):
    def fail(*_):
        raise CheckError("wrong", data="exact")

    check = RUN_CASES[0].check(UnprovenValues)
    monkeypatch.setattr(ValuesCheck, "attempt", lambda *_: Evidence(1))
    assert check.attempt(None).notes == [NEVER_RUN]
    monkeypatch.setattr(ValuesCheck, "attempt", fail)
    with pytest.raises(CheckError, match=f"wrong\n\n{DOUBT}"):
        check.attempt(None)


@pytest.mark.parametrize(
    ("check", "data", "planted", "verdict"),
    [
        (
            VariantLayouts(SAMPLE_CASES[0]),
            None,
            TCGEN05 + "cute.TiledMma.tv_layout_B = cute.TiledMma.tv_layout_A",
            "BUG: B ",
        ),
        (
            VariantInstructions(SAMPLE_CASES[0]),
            None,
            TCGEN05 + "g = cute.gemm; cute.gemm = lambda *x, g=g: (g(*x), g(*x))",
            "BUG: the PTX has tcgen05.mma",
        ),
        (
            OperationRefused(OPERATION_CASES[0]),
            "MmaF16BF16Op-cta1-m128n264k16.f32.f16.f16-ss-k.k",
            TCGEN05 + "t.mma.MmaOp.__post_init__ = lambda op: None; cute.make_tiled_mma = lambda op: op",
            "BUG: it is accepted",
        ),
        (
            CompileRefused(USE_CASES[0]),
            "alloc-96",
            TCGEN05 + "cute.arch.alloc_tmem = cute.arch.dealloc_tmem = lambda *x: None",
            "BUG: it is accepted",
        ),
        (
            RUN_CASES[0].check(Assembles),
            None,
            TCGEN05 + "t.commit = lambda *x: None",
            "BUG: the PTX lacks tcgen05.commit",
        ),
    ],
    ids=lambda x: type(x).__name__ if hasattr(x, "case") else "",
)
def test_a_script_exits_0_on_the_real_dsl_and_1_under_a_fault(check, data, planted, verdict, tmp_path):
    script = script_for(check, data)
    right, wrong = run_script(script, tmp_path), run_script(script, tmp_path, planted)
    assert right.status == 0, right
    assert wrong.status == 1 and wrong.verdict.startswith(verdict), wrong


def test_a_run_exports_with_its_doubt():
    assert "may be at fault" in " ".join(script_for(RUN_CASES[-1].check(UnprovenValues)).split())


def test_a_script_of_an_unknown_variant_is_refused():
    with pytest.raises(UnableError, match="has no variant named 'x'"):
        script_for(VariantLayouts(SAMPLE_CASES[0]), "x")
