"""`cutecheck show`: what it takes, what it refuses, and that its three forms agree with the manual."""

import json
import re
import subprocess
import sys
from itertools import product
from xml.etree import ElementTree

import pytest

from cutecheck.base.errors import UnableError
from cutecheck.base.paths import SUITE_ROOT
from cutecheck.oracle.instructions import every_mma
from cutecheck.show import chart_of
from cutecheck.show.svg import as_svg
from cutecheck.show.text import as_text

F16 = "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
WGMMA = "wgmma.mma_async.sync.aligned.m64n16k16.f32.bf16.bf16"
EIGHT = "{%f1, %f2, %f3, %f4, %f5, %f6, %f7, %f8}"
SVG = "{http://www.w3.org/2000/svg}"


def show(*arguments):
    command = [sys.executable, "-m", "cutecheck", "show", *arguments]
    return subprocess.run(command, cwd=SUITE_ROOT, capture_output=True, text=True, timeout=120)


def refusal(typed):
    with pytest.raises(UnableError) as caught:
        chart_of(typed)
    assert "\n" not in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize(
    ("typed", "operand", "thread", "held"),
    [
        (F16, "A", 5, "1,2 1,3 9,2 9,3 1,10 1,11 9,10 9,11"),
        (F16, "B", 5, "2,1 3,1 10,1 11,1"),
        (F16, "C", 5, "1,2 1,3 9,2 9,3"),
        ("mma.m16n8k8.row.col.f32.tf32.tf32.f32", "A", 5, "1,1 9,1 1,5 9,5"),
        ("mma.m16n8k32.row.col.satfinite.s32.u8.s8.s32", "B", 5, "4,1 5,1 6,1 7,1 20,1 21,1 22,1 23,1"),
        ("mma.m16n8k16.row.col.f16.e5m2.e4m3.f16", "A", 31, "7,12 7,13 7,14 7,15 15,12 15,13 15,14 15,15"),
        ("mma.m8n8k4.row.col.rn.f64.f64.f64.f64", "C", 5, "1,2 1,3"),
        ("mma.m16n8k16.row.col.f64.f64.f64.f64", "B", 5, "1,1 5,1 9,1 13,1"),
        ("mma.sp::ordered_metadata.m16n8k16.row.col.f32.f16.f16.f32", "C", 5, "1,2 1,3 9,2 9,3"),
        (WGMMA, "C", 101, "49,2 49,3 57,2 57,3 49,10 49,11 57,10 57,11"),
        ("wgmma.m64n8k8.f32.tf32.tf32", "A", 37, "17,1 25,1 17,5 25,5"),
        ("ldmatrix.sync.aligned.x2.m8n8.shared::cta.b16", "registers", 5, "1,2 1,3 9,2 9,3"),
        ("stmatrix.sync.aligned.m8n8.x2.trans.b16", "registers", 5, "2,1 3,1 10,1 11,1"),
    ],
)
def test_a_thread_holds_what_the_manual_says(typed, operand, thread, held):
    assert " ".join(f"{row},{column}" for row, column in chart_of(typed).as_json()[operand][thread]) == held


def test_every_instruction_is_found_by_its_opcode_and_holds_each_element_once():
    for mma in every_mma().values():
        shapes = {"A": (mma.m, mma.k), "B": (mma.k, mma.n), "C": (mma.m, mma.n)}
        chart = chart_of(mma.opcode)
        assert chart.title == chart_of(mma.name).title
        assert (
            "".join(x.name for x in chart.operands)
            == {"mma": "ABC", "wgmma": "AC", "mma.sp": "C"}[mma.family]
        )
        for operand in chart.operands:
            rows, columns = shapes[operand.name]
            assert sorted((operand.where @ (columns, 1)).ravel().tolist()) == list(range(rows * columns))


def test_every_matrix_copy_is_known():
    for family, count, trans in product(("ld", "st"), (1, 2, 4), ("", ".trans")):
        opcode = f"{family}matrix.sync.aligned.m8n8.x{count}{trans}.shared.b16"
        assert chart_of(opcode).title == opcode and chart_of(opcode).operands[0].where.shape == (
            32,
            2 * count,
            2,
        )


@pytest.mark.parametrize(
    "typed",
    [
        F16.upper(),
        f"\t@%p1 {F16}\n\t{{%f1, %f2}}, {{%r1}}, {{%r5}}, {{%f1}};  // a comment\r\n",
        f"{F16}{{d0,d1}},{{a0}},{{b0}},{{c0}};",
        f'asm volatile(\n  "{F16} "\n  "{{%0, %1}},"\n  "{{%4}};\\n" : "=f"(d0));',
        '"mma.sync.aligned.m16n8k16"\n".row.col.f32.f16.f16.f32"',
        f"`{F16}`.",
        f"// {F16}",
        f"// as mma.sync does\n{F16}",
        "mma.m16n8k16.f32.f16.f16",
        "tests/mma_sync/test_mma_sync.py::test_ptx[mma.m16n8k16.f32.f16.f16]",
    ],
)
def test_an_instruction_is_taken_as_people_paste_it(typed):
    assert chart_of(typed).title == F16


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        (WGMMA, "AC"),
        (f"{WGMMA} {EIGHT}, %rd1, %rd2, p, 1, 1, 0, 0;", "C"),
        (f"{WGMMA} {EIGHT}, {{%r1, %r2, %r3, %r4}}, %rd2, p, 1, 1, 0;", "AC"),
        (f"{WGMMA} d, a-desc, b-desc, scale-d", "C"),
        ("wgmma.mma_async.sync.aligned.m64n8k32.s32.s8.u8.satfinite d, a, b-desc, scale-d", "AC"),
        ("wgmma.m64n16k16.f32.bf16.bf16-ss-k.k-sw32-separate_d", "C"),
        ("x.py::test_values[WGMMA.m64n8k16.f32.f16.f16-rs-k.k-sw128]", "AC"),
        ("wgmma.m64n64k16.f32.f16.f16-tile64x64x64-k.k-sw128-3stages-1x64x64x64", "C"),
        ("mma.m16n8k16.f32.f16.f16-3x32x24x48-broadcast_a", "ABC"),
    ],
)
def test_an_operand_in_shared_memory_is_left_out(typed, shown):
    assert "".join(chart_of(typed).as_json()) == shown


@pytest.mark.parametrize(
    ("operands", "said"),
    [
        ("{{$0,$1}}, {{$4,$5,$6,$7}}, $8, p, 1, 1, 1;", "B is"),
        ("{{$0,$1}}, $4, $5, p, 1, 1, 0, 0;", "A and B are"),
        ("{{{d0}, {d1}}}, {{{a0}, {a1}}}, {b}, p, 1, 1, 1;", "B is"),
        ("{{{d}}}, {a}, {b}, p, 1, 1, 0, 0;", "A may be"),
        ("{%0,%1}, // a, b; c\n {%4,%5,%6,%7}, %8, p;", "B is"),
        ('{%0,%1}, // a, b\\n" "{%4,%5,%6,%7}, %8, p;', "B is"),
        ("{%0,%1}, /* a, b */ %4, %5, p;", "A and B are"),
        ("%f1, %f2, %f3, %f4, %r1, %r2, %r3, %r4, %rd2, 1, 1, 1, 0", "A may be"),
        ("{%f1, %f2}, %r1, %r2, %r3, %r4, %rd2, 1, 1, 1, 0", "A may be"),
        ("%f1 %f2, %r1 %r2 %r3 %r4, %rd2, 1, 1, 1, 0", "A may be"),
        ("{%f1, %f2}, {%r1, %r2, %r3", "A may be"),
    ],
)
def test_a_is_left_out_only_if_the_operands_say_so(operands, said):
    chart = chart_of(f"{WGMMA} {operands}")
    assert chart.notes[-1].startswith(said) and ("A" in chart.as_json()) == (said != "A and B are")


@pytest.mark.parametrize(
    "first", ["fence.sync.aligned", "commit_group.sync.aligned", "wait_group.sync.aligned 0"]
)
def test_the_synchronisation_before_a_wgmma_is_passed_over(first):
    assert chart_of(f"wgmma.{first};\n{WGMMA} d, a, b-desc;").title == WGMMA


def test_a_tiling_shows_every_thread_that_holds_an_element():
    chart = chart_of("mma.m16n8k16.f16.f16.f16-four_warps")
    assert chart.as_json()["B"][64 + 5] == [[2, 9], [3, 9], [10, 9], [11, 9]]
    assert re.search(r"^ 16 +T32,96:r0\.0 ", as_text(chart, 400), re.MULTILINE)


@pytest.mark.parametrize(
    ("typed", "rule", "nearest"),
    [
        (
            "wgmma.m64n40k32.s32.s8.s8",
            "8, 24 or a multiple of 16 from 16 to 256, not 40",
            "m64n48k32.s32.s8.s8",
        ),
        ("wgmma.m64n264k16.f32.f16.f16", "a multiple of 8 from 8 to 256, not 264", "m64n256k16.f32.f16.f16"),
        ("wgmma.m128n8k16.f32.f16.f16", "M of f16 wgmma must be 64", "m64n8k16.f32.f16.f16"),
        ("wgmma.m64n8k16.f32.e4m3.e4m3", "K of e4m3 wgmma must be 32", "m64n8k32.f32.e4m3.e4m3"),
        ("wgmma.m64n8k16.f32.f16.bf16", "B must be f16, not bf16", "m64n8k16.f32.f16.f16"),
        ("wgmma.m64n8k16.row.col.f32.f16.f16", "no .row", "m64n8k16.f32.f16.f16"),
        ("wgmma.m64n0k16.f32.f16.f16-ss-k.k-sw32", "not 0", "m64n8k16.f32.f16.f16"),
        (
            "mma.m16n8k16.f16.bf16.bf16.f16",
            "the accumulator must be f32",
            "m16n8k16.row.col.f32.bf16.bf16.f32",
        ),
        ("mma.m16n8k16.f32.f16.f16.f16", "C must have D's type", F16),
        ("mma.m16n8k16.col.row.f32.f16.f16.f32", "must be .row.col", F16),
        ("mma.m16n8k16.satfinite.f32.f16.f16.f32", "for integers alone", F16),
        ("mma.m16n8k16.f32", "takes the types of D, A, B and C", F16),
        ("mma.m16n8k64.row.col.s32.s4.s4.s32", "PTX has such forms", "m16n8k32.row.col.s32.s8.s8.s32"),
        ("wgmma.sp.m64n8k32.f32.f16.f16", "PTX has such forms", "m64n8k16.f32.f16.f16"),
        ("wgmma.m64n8k256.s32.b1.b1.and.popc", "PTX has such forms", "m64n8k32.s32.s8.s8"),
        ("mma.m8n8k4.row.row.f32.f16.f16.f16", "PTX has such forms", "m16n8k8.row.col.f32.f16.f16.f32"),
        ("wgmma.m64n7k99.f32.s4.s4", "u8 or b1, not s4", "m64n8k32.f32.e4m3.e4m3"),
        ("wgmma.sp.m64n8k16.f32.f16.f16", "K of f16 wgmma.sp must be 32", "m64n8k16.f32.f16.f16"),
        ("mma.m16n8k16.row.col.f32.u4.f16.f32", "B must be s4 or u4, not f16", F16),
        ("mma.m16n8k16.s32.s4.s4.s32", "with M = 16 must be 32 or 64", "m16n8k16.row.col.s32.s8.s8.s32"),
        ("mma.m16n8k32.s32.s4.s4.f32", "C must have D's type", "m16n8k32.row.col.s32.s8.s8.s32"),
        ("ldmatrix.m8n8.x8.trans.b16", "1, 2 or 4 matrices", "x4.trans.shared.b16"),
        ("stmatrix.m16n32.x1.trans.b8", "no .m16n32", "x1.trans.shared.b16"),
    ],
)
def test_an_illegal_instruction_gets_its_rule_and_the_nearest_legal_ones(typed, rule, nearest):
    broken, _, suggestions = refusal(typed).partition(". The nearest legal ones are ")
    suggested = re.split(", | and ", suggestions)
    assert rule in broken and suggested[0].endswith(nearest)
    assert [chart_of(one).title for one in suggested] == suggested


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("", "is not an mma"),
        ("wgmma.fence.sync.aligned;", "is not an mma"),
        ("cp.async.ca-4", "is not an mma"),
        ("wgmm.m64n24k16.f32.f16.f16", "try wgmma.mma_async.sync.aligned.m64n24k16.f32.f16.f16"),
        ("mma.m16n8k16.f16.f16.f16-for_warps", "The nearest are mma.m16n8k16.f16.f16.f16-four_warps"),
    ],
)
def test_anything_else_is_refused_with_something_to_try(typed, said):
    assert said in refusal(typed)


@pytest.mark.parametrize(("typed", "packed"), [(F16, (2, 2, 1)), ("wgmma.m64n24k32.f16.e4m3.e5m2", (4, 2))])
@pytest.mark.parametrize("width", [20, 80, 200])
def test_the_text_and_the_picture_say_what_the_json_does(typed, packed, width):
    chart = chart_of(typed)
    text, groups = as_text(chart, width), ElementTree.fromstring(as_svg(chart)).findall(f"{SVG}g")
    sections = re.split(r"\n[ABC] \(.*\n", text)[1:]
    for threads, per, section, group in zip(chart.as_json().values(), packed, sections, groups, strict=True):
        right = {
            tuple(at): f"T{thread}:r{value // per}{f'.{value % per}' * (per > 1)}"
            for thread, values in enumerate(threads)
            for value, at in enumerate(values)
        }
        assert max(map(len, section.splitlines())) <= width
        printed = {}
        for band in section.strip("\n").split("\n\n"):
            columns, *rows = map(str.split, band.splitlines())
            printed |= {
                (int(row), int(x)): cell
                for row, *cells in rows
                for x, cell in zip(columns, cells, strict=True)
            }
        parts, drawn = list(group.find(f"{SVG}g")), {}
        for number, box in enumerate(parts):
            if box.tag == f"{SVG}rect":
                at = tuple(
                    int(box.get(start)) // int(box.get(side))
                    for start, side in (("y", "height"), ("x", "width"))
                )
                drawn[at] = f"{parts[number + 1].text}:{parts[number + 2].text}"
                assert parts[number + 3].text == "{},{}".format(*at)
        assert printed == right == drawn


def test_the_command_prints_json_alone_and_writes_the_picture(tmp_path):
    ended = show(F16, "d,", "a,", "b,", "c", "--json", "-o", tmp_path / "map.svg")
    assert (ended.returncode, ended.stderr) == (0, "")
    assert json.loads(ended.stdout) == chart_of(F16).as_json()
    assert (tmp_path / "map.svg").read_text() == as_svg(chart_of(F16))


@pytest.mark.parametrize(
    ("typed", "file"), [(F16, "notes.txt"), (F16, "absent/map.svg"), ("wgmma.m64n9k16", "map.svg")]
)
def test_a_refusal_is_one_line_and_leaves_the_files_alone(typed, file, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    ended = show(typed, "-o", tmp_path / file)
    assert (ended.returncode, ended.stdout, len(ended.stderr.splitlines())) == (2, "", 1)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_an_operand_may_be_negative_but_a_mistyped_flag_is_refused():
    ended = show(WGMMA, *f"{EIGHT}, %rd1, %rd2, p, -1, -1, 0, 0".split(), "--json")
    assert (ended.returncode, list(json.loads(ended.stdout))) == (0, ["C"])
    ended = show(F16, "--jsno")
    assert (ended.returncode, ended.stdout) == (2, "") and "no option --jsno" in ended.stderr
