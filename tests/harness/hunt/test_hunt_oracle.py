"""The hunt's oracle against worked examples, and its check against wrong results."""

import numpy as np
import pytest

from cutecheck.cases.algebra.operations import algebra_case
from cutecheck.cases.mma.mma_sync import warp_mma
from cutecheck.cases.mma.tiled_mma import TILING_CASES
from cutecheck.hunt.subjects import SUBJECTS
from cutecheck.oracle.algebra import IllegalError, Layout, run_time
from cutecheck.oracle.partitions import AtomTiling, blocks_by_thread, matrix_rows
from cutecheck.oracle.tiling import AXES

BLOCK, GRID = Layout((2, 5), (5, 1)), Layout((3, 4), (1, 3))


def fault(shape, stride, *case, start=0, swizzle=(0, 0, 0), beliefs=()):
    return algebra_case(*case).fault((start, swizzle, 0, shape, stride, *beliefs))


@pytest.mark.parametrize(
    ("shape", "stride", "case"),
    [
        (((2, 2), 3), ((24, 2), 8), ("composition", Layout((6, 2), (8, 2)), Layout((4, 3), (3, 1)))),
        ((5, (2, 2)), (16, (80, 4)), ("composition", Layout((10, 2), (16, 4)), Layout((5, 4), (1, 5)))),
        ((2, 3), (1, 8), ("complement", Layout(4, 2), 24)),
        ((3, 2), (2, 12), ("complement", Layout((2, 2), (1, 6)), 24)),
        (12, 1, ("coalesce", Layout((2, (1, 6)), (1, (6, 2))))),
        (((2, 2), (2, 3)), ((4, 1), (2, 8)), ("logical_divide", Layout((4, 2, 3), (2, 1, 8)), Layout(4, 2))),
        (((2, 2), (2, 3)), ((4, 1), (2, 8)), ("logical_product", Layout((2, 2), (4, 1)), Layout(6, 1))),
        (((2, 3), (5, 4)), ((5, 10), (1, 30)), ("blocked_product", BLOCK, GRID)),
        (((3, 2), (4, 5)), ((10, 5), (30, 1)), ("raked_product", BLOCK, GRID)),
        ((5, 2), (2, 1), ("right_inverse", BLOCK)),
        ((2, 4), (0, 1), ("left_inverse", Layout(4, 2))),
        ((5,), (1,), ("slice_", BLOCK, (1, None))),
    ],
)
def test_a_right_result_passes_and_each_wrong_stride_fails(shape, stride, case):
    def spoiled(nested):
        if not isinstance(nested, tuple):
            return [nested + 1] * bool(nested)
        return [(*nested[:i], x, *nested[i + 1 :]) for i, part in enumerate(nested) for x in spoiled(part)]

    assert fault(shape, stride, *case) == ""
    assert spoiled(stride) and all(" takes " in fault(shape, wrong, *case) for wrong in spoiled(stride))


def test_the_right_function_in_the_wrong_modes_fails():
    matrix = Layout((4, 6), (1, 4))
    assert fault(((2, 3), (2, 2)), ((1, 4), (2, 12)), "zipped_divide", matrix, (2, 3)) == ""
    assert "wrong shape" in fault(((2, 3), (2, 2)), ((1, 4), (2, 12)), "tiled_divide", matrix, (2, 3))
    assert "too many modes" in fault((4, 6), (1, 4), "coalesce", matrix)
    assert "wrong shape" in fault(5, 2, "right_inverse", BLOCK)


def test_a_start_a_swizzle_and_a_false_divisor_are_seen():
    swizzled = Layout(16, 1, swizzle=(1, 0, 2), start=3)
    assert fault(16, 1, "coalesce", swizzled, start=3, swizzle=(1, 0, 2)) == ""
    assert "takes 4 to 7; right is 8" in fault(16, 1, "coalesce", swizzled, start=3, swizzle=(1, 0, 3))
    assert "takes 0 to 0" in fault(16, 1, "coalesce", swizzled, swizzle=(1, 0, 2))
    assert "6 to be a multiple of 4" in fault(6, 1, "coalesce", Layout(run_time(6), 1), beliefs=[(6, 4)])


@pytest.mark.parametrize(
    ("why", "case"),
    [
        ("stride does not divide", ("composition", Layout((4, 6, 8), (2, 3, 5)), Layout(6, 3))),
        ("extent does not divide", ("composition", Layout((4, 6), (2, 3)), Layout(6, 1))),
        ("extent does not divide", ("composition", Layout((run_time(4), 6), (1, 4)), Layout(6, 1))),
        ("carry", ("composition", Layout((2, 4), (1, 7)), Layout((2, 2), (1, 1)))),
        ("leaves the left", ("composition", Layout(4, 1), Layout(8, 1))),
        ("no complement", ("complement", Layout((2, 2), (1, 3)), 12)),
        ("not injective", ("right_inverse", Layout((3, 2), (1, 2)))),
        ("outside the shape", ("crd2idx", (2, 0), BLOCK)),
    ],
)
def test_a_broken_precondition_is_named(why, case):
    with pytest.raises(IllegalError, match=why):
        algebra_case(*case)


@pytest.mark.parametrize("case", TILING_CASES, ids=lambda case: case.name)
def test_the_tiling_of_any_atom_agrees_with_that_of_warps(case):
    general = AtomTiling(**vars(case.tiling))
    for operand, where in case.coordinates().items():
        assert np.array_equal(general.coordinates(operand, case.kernel.problem), where)


def test_each_element_of_a_drawn_mma_has_as_many_holders_as_the_atoms_that_share_it():
    for index in range(60):
        case = SUBJECTS["mma"].case(0, index)[0]
        (atom, atoms, *_), operand = case.arguments, case.operation[-1]
        in_smem = atom.startswith("wgmma") and (operand == "B" or (operand == "A" and "rmem" not in atom))
        holders = atoms.shape[3 - sum(AXES[operand])] * (128 if in_smem else 1)
        rows, columns = case.share.reshape(-1, 2).T
        assert set(np.bincount(rows + (rows.max() + 1) * columns)) == {holders}, case.id


def test_a_copy_gives_each_thread_a_block_and_ldmatrix_a_row():
    blocks = blocks_by_thread(Layout((2, 3), (3, 1)), Layout((1, 2), (0, 1)))
    assert blocks[[1, 3]].tolist() == [[[0, 2], [0, 3]], [[1, 0], [1, 1]]]
    registers = AtomTiling(warp_mma("f16", "f32", 16), (1, 1, 1), (1, 1, 1)).coordinates("A", (16, 8, 16))
    assert matrix_rows(registers, 4, False)[17].tolist() == [[1, column] for column in range(8, 16)]
