"""The two readers of PTX, on text written by hand."""

import pytest

from cutecheck.standalone import ptx
from cutecheck.standalone.wiring import wiring, wiring_fault

MMA = "mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16"
LOADS = """
    ld.param.b64 %rd1, [kernel_param_0];
    ld.param.b64 %rd2, [kernel_param_1];
    mov.u32 %r1, %tid.x;
    mul.wide.u32 %rd3, %r1, 20;
    add.s64 %rd4, %rd1, %rd3;
    ld.global.v4.b32 {%r2, %r3, %r4, %r5}, [%rd4];
    ld.global.b32 %r6, [%rd4+16];
"""
PRODUCT = f"{MMA}\n {{%r7, %r8}},\n {{%r2, %r3}},\n {{%r6}},\n {{%r4, %r5}};\n"
STORE = "st.global.v2.b32 [%rd2], {%r7, %r8};\n"
RIGHT = ["mma takes X0-1 X4 X2-3", "D gets out1.0-1"]


def watched_instructions(text):
    return ptx.watched_instructions(text, r"mma\.|m?bar")


def test_a_comment_is_no_instruction_and_one_may_span_lines():
    assert watched_instructions(f"// bar.sync 0;\n{PRODUCT}{STORE}") == [f"{MMA} {{2}} {{2}} {{1}} {{2}}"]


def test_a_result_counts_as_read_only_after_it_or_round_a_loop():
    assert watched_instructions(STORE + PRODUCT)[0].endswith("(its result is never read)")
    assert watched_instructions(f"{STORE}{PRODUCT}@%p1 bra LOOP;")[0].endswith("{2}")


def test_a_register_is_a_constant_only_if_it_is_written_once():
    wait = "mov.b32 %r1, 0;\nmbarrier.try_wait.parity.shared.b64 %p1, [%r2], %r1;\n"
    assert watched_instructions(wait) == ["mbarrier.try_wait.parity.b64 r [] 0"]
    assert watched_instructions(wait + "xor.b32 %r1, %r1, 1;") == ["mbarrier.try_wait.parity.b64 r [] r"]


@pytest.mark.parametrize(
    ("before", "after", "fault"),
    [
        ("", "", ""),
        ("mov.b32 {%rs1, %rs2}, %r6;\nmov.b32 %r6, {%rs1, %rs2};\n", "", ""),
        ("mov.b32 {%rs1, %rs2}, %r6;\nmov.b32 %r6, {%rs2, %rs1};\n", "", "mma takes X0-1 0x"),
        ("mov.b32 %r3, %r2;\n", "", "mma takes X0,X0 X4"),
        ("", "add.f16x2 %r8, %r8, %r5;\n", "D gets out1.0,add.f16x2#0"),
        ("prmt.b32 %r6, %r6, %r6, 0x3210;\n", "", None),
    ],
)
def test_wiring_is_right_wrong_or_not_known(before, after, fault):
    found = wiring_fault(LOADS + before + PRODUCT + after + STORE, ["X", "D"], RIGHT)
    assert fault in found if fault else found == fault


def test_a_descriptor_is_read_from_the_start_of_its_image():
    text = f"""{LOADS}
        mov.b32 %r9, __static_shmem__1;
        st.shared.b32 [%r9], %r2;
        shr.u32 %r10, %r9, 4;
        cvt.u64.u32 %rd5, %r10;
        or.b64 %rd6, %rd5, {(2 << 62 | 32 << 32 | 1 << 16 | 2) - 2**64};
        wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16 {{%r4, %r5}}, %rd6, %rd6, p, 1, 1, 0, 0;
    """
    descriptor = "(X+32 lbo=16 sbo=512 base=0 sw=64)"
    assert wiring(text, ["X", "D"]) == [f"wgmma takes {descriptor} {descriptor} X2-3", "D gets nothing"]
