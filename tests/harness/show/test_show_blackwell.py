"""`cutecheck show` of Blackwell's instructions and descriptors."""

import json

import pytest

from cutecheck.base.errors import UnableError
from cutecheck.cli.show import show
from cutecheck.show import chart_of
from cutecheck.show.svg import as_svg
from cutecheck.show.text import as_text

SCALED = "mma.sync.aligned.m16n8k64.row.col.kind::mxf4nvf4.block_scale.scale_vec::4X.f32.e2m1.e2m1.f32.ue4m3"


@pytest.mark.parametrize(
    ("typed", "fields"),
    [
        ("0x08100490", {"M": 128, "N": 64, "A type": "bf16", "D type": "f32", "B major": "k"}),
        ("kind::f8f6f4 135267472", {"A type": "e5m2", "B type": "e5m2"}),
        ("tcgen05.mma.cta_group::2.kind::f16 0x10210000", {"M": 256, "N": 128, "B major": "mn"}),
        (".kind::mxf4nvf4 0x08A00480", {"M": 128, "N": 128, "A type": "e2m1", "scale type": "ue8m0"}),
        ("0x4000404000010000ULL", {"SBO": 1024, "swizzle": "128B", "version": 1}),
        ("mov.b64 %rd1, -9223301668108492032;", {"swizzle": "64B", "reserved bits": []}),
        ("tcgen05.mma.cta_group::2.kind::i8 [%r4], %rd2, %rd1, %r3, p;", {"M": "128 or 256", "K": "32"}),
        ("tcgen05.cp.cta_group::1.64x128b.warpx2::02_13", {"lanes 64 to 95": "rows 0 to 31"}),
    ],
)
def test_a_descriptor_or_an_opcode_gives_its_fields(typed, fields):
    assert chart_of(typed).as_json().items() >= fields.items()


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("0x08100490", "also be of kind::f8f6f4"),
        ("kind::f16 0x08100480", "D must be f32, not f16"),
        ("kind::i8 0x080A04A8", "N must be 8, 24 or a multiple of 16 up to 256, not 40"),
        ("kind::f16 0x081004D0", "a reserved bit is set"),
        ("0x4000004000010000", "not tcgen05's"),
    ],
)
def test_a_doubtful_descriptor_says_why(typed, said):
    assert said in as_text(chart_of(typed), 100)


@pytest.mark.parametrize(
    ("typed", "operand", "held"),
    [
        ("tcgen05.ld.sync.aligned.16x128b.x1.b32 {%r1, %r2}, [%r3];", "registers", [[1, 1], [9, 1]]),
        ("tcgen05.st.sync.aligned.32x32b.x1.unpack::16b.b32", "registers", [[5, 0], [5, 1]]),
        ("stmatrix.m16n8.x1.trans.b8", "registers", [[2, 1], [3, 1], [2, 9], [3, 9]]),
        (SCALED, "B", [[row, 1] for row in (*range(8, 16), *range(40, 48))]),
    ],
)
def test_lane_5_holds_what_the_manual_says(typed, operand, held):
    chart = chart_of(typed)
    assert chart.as_json()[operand][5] == held
    assert "T5:r0" in as_text(chart, 100) and "T5" in as_svg(chart)


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("tcgen05.ld.16x256b.x64.b32", "the repeat of 16x256b must be one of x1, x2, x4, x8, x16, x32$"),
        ("tcgen05.mma.cta_group::1", r"its \.kind:: must be one of f16"),
        ("tcgen05.mma.cta_group::12.kind::f16", "must be one of 1, 2"),
        ("tcgen05.commit", "only mma, ld, st and cp"),
        ("ldmatrix.m16n16.x1.b8", "with .trans"),
        (SCALED.replace("4X", "2X"), "not those of kind::mxf4nvf4"),
        ("0xFFFFFFFF", "no legal instruction descriptor"),
        ("0x1" + "0" * 16, "more than a descriptor's 64 bits"),
    ],
)
def test_what_is_not_legal_is_refused_with_its_rule(typed, said):
    with pytest.raises(UnableError, match=said):
        chart_of(typed)


def test_the_command_prints_a_descriptor_and_draws_none(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    show(["-9223301668108492032"], as_json=True)
    assert json.loads(capsys.readouterr().out)["swizzle"] == "64B"
    with pytest.raises(UnableError, match="-o draws registers"):
        show(["0x08100490"], output=tmp_path / "x.svg")
