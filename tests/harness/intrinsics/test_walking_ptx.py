"""The reader of a call's PTX tells apart what differs, and only that."""

import math

import pytest

from cutecheck.standalone.ptx_program import read_program
from cutecheck.standalone.ptx_routine import routine_fault
from cutecheck.standalone.ptx_walk import call_fault
from kernels.intrinsics.calls import Call

THREADS = [{"a": 0x9000_0001 + 77 * x, "b": 5 * x, "p": 4096} for x in range(16)]
LOAD = "ld.acquire.gpu.global.b32 x0, [p]"
WAIT = "again: mbarrier.try_wait.parity.shared.b64 t, [p], 0; @!t bra again; mov.b32 x0, a"


def program(ptx):
    return read_program(f"// call 0\n{ptx};\nst x0; // result x0 x0\n// end")


@pytest.mark.parametrize(
    ("got", "right"),
    [
        ("ld.global.gpu.acquire.u32 x0, [p+0]", LOAD),
        ("atom.relaxed.gpu.global.add.s32 x0, [p], a", "atom.global.add.u32 x0, [p], a"),
        ("mov.b32 t, -1; shfl.sync.up.b32 x0, a, b, 0, t", "shfl.sync.up.b32 x0, a, b, 0, 0xFFFFFFFF"),
        ("shr.u32 t, a, 8; and.b32 x0, t, 255", "bfe.u32 x0, a, 8, 8"),
        ("add.f32 x0, b, a", "add.f32 x0, a, b"),
        (
            "{ w: mbarrier.try_wait.parity.shared::cta.b64 t, [p], 0, 9; @t bra d; bra w; d: } mov.b32 x0, a",
            WAIT,
        ),
    ],
)
def test_another_spelling_is_right(got, right):
    assert call_fault(program(got), 0, "s32", [right], THREADS) == ""


@pytest.mark.parametrize(
    ("got", "right"),
    [
        ("ld.acquire.cta.global.b32 x0, [p]", LOAD),
        ("ld.relaxed.gpu.global.b32 x0, [p]", LOAD),
        ("ld.acquire.gpu.global.b32 x0, [p+4]", LOAD),
        (f"{LOAD}; {LOAD}", LOAD),
        (f"{LOAD}; fence.acq_rel.gpu", f"fence.acq_rel.gpu; {LOAD}"),
        (f"{LOAD}; mov.b32 x0, a", LOAD),
        ("sub.f32 x0, b, a", "sub.f32 x0, a, b"),
        ("add.ftz.f32 x0, a, b", "add.f32 x0, a, b"),
        ("max.s32 x0, a, b", "max.u32 x0, a, b"),
        ("mbarrier.try_wait.parity.shared.b64 t, [p], 0; mov.b32 x0, a", WAIT),
        (f"setp.ne.u32 t, b, 5; @t {LOAD}", LOAD),
    ],
)
def test_another_meaning_is_wrong(got, right):
    assert call_fault(program(got), 0, "s32", [right], THREADS).endswith(f"right is `{right}`")


@pytest.mark.parametrize(
    ("ptx", "fault"),
    [
        ("sqrt.rn.f32 x0, a", ""),
        ("rsqrt.approx.f32 x0, a", "by its PTX, given [4.0], x0 is 0.5; right is 2.0"),
        ("ld.const.f32 x0, [table]", None),
    ],
)
def test_a_routine_is_worked_out(ptx, fault):
    threads = [([x], [math.sqrt(x)]) for x in (1.0, 4.0)]
    assert routine_fault(program(ptx), 0, Call("", "f32", "f32"), "", threads) == fault
