"""The tensors' checks: that each kind's script tells a fault from the real DSL, and how they compare."""

from dataclasses import replace

import pytest
from support.exported import run_script

from cutecheck.base.errors import UnableError
from cutecheck.cases.tensors import drawing
from cutecheck.cases.tensors.checks import InPtx, OnGpu, OnHost, claims_case
from cutecheck.cases.tensors.programs import Program
from cutecheck.cases.tensors.ragged import RAGGED_CASES, AccessKinds
from cutecheck.cases.tensors.widths import predicated_claims
from cutecheck.export import script_for
from cutecheck.host.gpu import machine
from cutecheck.oracle.algebra import Layout
from cutecheck.standalone.accesses import memory_accesses, probe_ptx_fault
from cutecheck.standalone.probing import UNTOUCHED, probe_fault
from kernels.tensors.probes import PROBE_GUARD

PREDICATED = claims_case("predicated", "tensor copies", predicated_claims)
PREDICATE_DROPPED = """
import cutlass.cute as cute
real = cute.copy
cute.copy = lambda *operands, pred: real(*operands)
"""
GUARD = bytes([UNTOUCHED]) * PROBE_GUARD


@pytest.mark.parametrize(
    ("check", "data", "symptom"),
    [
        pytest.param(OnHost(PREDICATED), None, "right is to leave it", marks=pytest.mark.host),
        (InPtx(PREDICATED), "predicated-Int8-4", "right is 8 x if ld.global 4"),
        (RAGGED_CASES[0].check(AccessKinds), None, "the PTX has"),
        pytest.param(OnGpu(PREDICATED), "predicated-Int8-4", "right is to leave it", marks=pytest.mark.sm_80),
    ],
    ids=["host", "ptx", "kinds", "gpu"],
)
def test_a_script_passes_on_the_real_dsl_and_fails_under_a_fault(tmp_path, check, data, symptom):
    text = script_for(check, data)
    real, faulty = run_script(text, tmp_path), run_script(text, tmp_path, PREDICATE_DROPPED)
    assert real.status == 0, real
    assert faulty.status == 1 and symptom in faulty.verdict, faulty


def test_a_script_for_a_gpu_can_not_tell_without_one_and_names_only_a_part_that_exists(tmp_path):
    with pytest.raises(UnableError, match="has no part named 'nothing'"):
        script_for(OnGpu(PREDICATED), "nothing")
    ran = run_script(script_for(OnGpu(PREDICATED), "predicated-Int8-4"), tmp_path)
    assert (ran.status, "GPU" in ran.verdict) == ((0, False) if machine().card else (125, True)), ran


@pytest.mark.parametrize(
    ("room", "fault"),
    [
        (GUARD + b"\x21\x43" + GUARD, ""),
        (GUARD + b"\x21\x73" + GUARD, "1 of 4 elements are wrong: element 3 is 0x7; right is 0x4"),
        (GUARD + b"\x21\xa5" + GUARD, "2 of 4 elements are wrong: element 2 was not written; right is 0x3"),
        (GUARD + b"\x21\x43\x00" + GUARD, "1 bytes were written out of bounds, from byte 2"),
    ],
)
def test_memory_is_compared_element_by_element_with_its_guards(room, fault):
    assert probe_fault(room, b"\x21\x43", bits=4) == fault


def test_a_probe_that_returns_or_prints_nothing_is_wrong():
    assert probe_fault(GUARD, "0") and probe_fault(GUARD, None) and probe_fault(b"", [1000])


def test_accesses_are_read_with_their_space_their_width_and_their_guard():
    ptx = """ld.param.b64 %rd1, [p];
        ld.global.nc.v4.f32 {%f1, %f2, %f3, %f4}, [%rd1];
        @%p1 bra $L__BB0_2;
        st.shared::cta.v2.b16 [%r1], {%h1, %h2};
        $L__BB0_2:
        @!%p1 st.u8 [%rd1], %h1;"""
    assert memory_accesses(ptx) == ["ld.global 16", "if st.shared 4", "if st.generic 1"]
    assert probe_ptx_fault("bar.sync 0;\nld.global.b32 %r1, [%rd1];\nbar.sync 0;", 0, ())


def test_a_chain_of_views_has_the_offsets_that_one_works_out_by_hand():
    steps = ("local_tile", (2, 3), (1, 1)), ("local_partition", Layout((2, 1), (1, 2)), 1)
    assert Program("Int8", Layout((4, 6), (10, 1)), steps).view.offsets.tolist() == [[33, 34, 35]]


@pytest.mark.host
@pytest.mark.parametrize(("error", "status"), [("no such layout", 0), ("Symbols not found: [ __x ]", 1)])
def test_a_script_does_not_take_a_link_error_for_a_refusal(tmp_path, error, status):
    case = claims_case(
        "refusable", "tensor copies", lambda: [replace(predicated_claims()[0], may_refuse=True)]
    )
    fault = (
        f"import cutlass.cute as cute\ndef copy(*_, **__): raise RuntimeError({error!r})\ncute.copy = copy"
    )
    ending = run_script(script_for(OnHost(case), None), tmp_path, fault)
    assert ending.status == status, ending


def test_the_bug_of_rows_changes_only_the_width_of_a_vectors_stride(monkeypatch):
    names = {}
    for is_present in (False, True):
        monkeypatch.setattr(drawing, "is_present", lambda bug, answer=is_present: answer)
        names[is_present] = [claim.name for claim in drawing.seeded_claims("flat_divide", 0, 16)]
    changed = [pair for pair in zip(*names.values(), strict=True) if len(set(pair)) == 2]
    name = "Float64-rmem-(3,3):({},1)-flat_divide((3,3))-store_if"
    assert changed == [(name.format("?9L"), name.format("?9"))]
