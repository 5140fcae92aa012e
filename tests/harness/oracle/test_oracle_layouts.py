"""The oracle's layouts, against what C++ CuTe (CUTLASS 7107b05) prints and against the manual."""

import subprocess
import sys

import numpy as np
import pytest

from cutecheck.base.paths import SUITE_ROOT
from cutecheck.cases.mma.tiled_mma import TILING_CASES
from cutecheck.oracle import fragment_map, instruction, to_fragments
from cutecheck.oracle.families import FAMILIES
from cutecheck.oracle.fragments import matrix_copy_map
from cutecheck.oracle.instructions import every_mma
from cutecheck.oracle.shared_memory import SWIZZLES, from_image, swizzled, tile_offsets, to_image
from cutecheck.oracle.spelled import spelled_table
from cutecheck.oracle.tma import box_images

CPP_TILED_LAYOUTS = {
    "one_warp": (
        "((4,8),((2,2,2),(1,1))):((32,1),((16,8,128),(0,0)))",
        "((4,8),((2,2),(1,1))):((16,1),((8,64),(0,0)))",
        "((4,8),((2,2),(1,1))):((32,1),((16,8),(0,0)))",
    ),
    "four_warps": (
        "((4,8,2,2),((2,2,2),(1,1))):((64,1,16,0),((32,8,256),(0,0)))",
        "((4,8,2,2),((2,2),(1,1))):((32,1,0,8),((16,128),(0,0)))",
        "((4,8,2,2),((2,2),(1,1))):((64,1,16,256),((32,8),(0,0)))",
    ),
    "larger_input": (
        "((4,8,2,2),((2,2,2),(1,1))):((64,1,16,0),((32,8,256),(0,0)))",
        "((4,8,2,2),((2,2),(1,1))):((32,1,0,8),((16,128),(0,0)))",
        "((4,8,2,2),((2,2),(1,1))):((64,1,16,256),((32,8),(0,0)))",
    ),
    "reordered_warps": (
        "(((4,8),2,2),((2,2,2),(1,1))):(((64,1),0,16),((32,8,256),(0,0)))",
        "(((4,8),2,2),((2,2),(1,1))):(((32,1),8,0),((16,128),(0,0)))",
        "(((4,8),2,2),((2,2),(1,1))):(((64,1),256,16),((32,8),(0,0)))",
    ),
    "explicit_tile": (
        "((4,8,2,2),((2,2,2),(2,1))):((128,1,16,0),((64,8,512),(32,0)))",
        "((4,8,2,2),((2,2),(2,1))):((64,1,0,8),((32,256),(16,0)))",
        "((4,8,2,2),((2,2),(2,2))):((128,1,16,512),((64,8),(32,1024)))",
    ),
    "permuted_m": (
        "((4,8,2,2),((2,2,2),(1,1))):((64,4,2,0),((32,1,256),(0,0)))",
        "((4,8,2,2),((2,2),(1,1))):((32,1,0,8),((16,128),(0,0)))",
        "((4,8,2,2),((2,2),(1,1))):((64,4,2,256),((32,1),(0,0)))",
    ),
    "k_tiling": (
        "((4,8,2),((2,2,2),(1,1))):((32,1,256),((16,8,128),(0,0)))",
        "((4,8,2),((2,2),(1,1))):((16,1,128),((8,64),(0,0)))",
        "((4,8,2),((2,2),(1,1))):((32,1,0),((16,8),(0,0)))",
    ),
}


def test_the_oracle_does_not_import_the_dsl():
    program = """
import importlib, pkgutil, sys
import cutecheck.oracle as oracle
for module in pkgutil.walk_packages(oracle.__path__, "cutecheck.oracle."):
    importlib.import_module(module.name)
print(*sys.modules)
"""
    loaded = subprocess.check_output([sys.executable, "-c", program], cwd=SUITE_ROOT, text=True).split()
    assert "cutecheck.oracle.tiling" in loaded
    assert not {name.partition(".")[0] for name in loaded} & {"cutlass", "kernels", "torch"}


@pytest.mark.parametrize("tiling", TILING_CASES, ids=lambda case: case.name)
def test_a_tiling_is_that_of_cpp(tiling):
    for name, spelling in zip("ABC", CPP_TILED_LAYOUTS[tiling.name], strict=True):
        assert np.array_equal(tiling.expected_layouts()[f"tiled {name}"], spelled_table(spelling))


def test_the_seven_tilings_have_20_992_coordinates():
    assert sum(where[..., 0].size for case in TILING_CASES for where in case.coordinates().values()) == 20_992


def test_every_element_is_held_exactly_once():
    for mma in every_mma().values():
        extents = {"A": (mma.m, mma.k), "B": (mma.k, mma.n), "C": (mma.m, mma.n)}
        for operand in FAMILIES[mma.family].fragments:
            where = fragment_map(mma, operand).reshape(-1, 2)
            held = np.ravel_multi_index(where.T, extents[operand])
            assert np.array_equal(np.sort(held), np.arange(np.prod(extents[operand]))), (mma.name, operand)


@pytest.mark.parametrize(
    ("name", "operand", "thread", "value", "element"),
    [
        ("mma.m16n8k8.f32.tf32.tf32", "A", 5, 3, [9, 5]),
        ("mma.m16n8k32.f32.e4m3.e4m3", "A", 5, 13, [9, 21]),
        ("mma.m16n8k32.f32.e4m3.e4m3", "B", 5, 6, [22, 1]),
        ("wgmma.m64n24k16.f32.f16.f16", "C", 101, 11, [57, 19]),
    ],
)
def test_an_element_is_where_the_manual_puts_it(name, operand, thread, value, element):
    assert fragment_map(instruction(name), operand)[thread, value].tolist() == element


def test_trans_transposes_each_matrix():
    assert [matrix_copy_map(2, trans)[5, 3].tolist() for trans in (False, True)] == [[9, 3], [11, 1]]


def test_bad_names_are_refused():
    with pytest.raises(ValueError, match=r"nearest are .*mma.m16n8k16.f32.f16.f16"):
        instruction("mma.m16n8k61.f32.f16.f16")
    with pytest.raises(ValueError, match="no fragment map for 'B'"):
        fragment_map(instruction("wgmma.m64n8k16.f32.f16.f16"), "B")


@pytest.mark.parametrize("width", SWIZZLES)
@pytest.mark.parametrize("major", ["k", "mn"])
def test_a_tile_fills_its_image_and_comes_back(major, width):
    values, offsets = (
        np.arange(64 * 64, dtype=np.uint16).reshape(64, 64),
        tile_offsets(64, 64, 2, major, width),
    )
    assert sorted(swizzled(offsets, width).ravel()) == list(range(0, values.nbytes, 2))
    assert np.array_equal(from_image(to_image(values, offsets, width), offsets, width), values)


def test_a_box_past_the_edge_is_filled_with_zeros():
    images = box_images(np.arange(1, 10, dtype=np.int32).reshape(3, 3), (2, 2), 0)
    assert images.tolist() == [[1, 2, 4, 5], [3, 0, 6, 0], [7, 8, 0, 0], [9, 0, 0, 0]]


def test_a_name_is_refused_in_place_of_an_instruction():
    with pytest.raises(ValueError, match=r"what instruction\(name\) returns"):
        fragment_map("mma.m16n8k16.f32.f16.f16", "A")


@pytest.mark.parametrize("shape", [(8, 16), (16, 16), (128,), (16, 8, 1)])
def test_a_matrix_that_does_not_fit_its_map_is_refused(shape):
    where = fragment_map(instruction("mma.m16n8k16.f32.f16.f16"), "B")
    with pytest.raises(ValueError, match=r"of shape \(16, 8\), not"):
        to_fragments(np.zeros(shape), where)
    with pytest.raises(ValueError, match="as fragment_map returns"):
        to_fragments(where, np.zeros(shape))
