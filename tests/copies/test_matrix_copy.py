"""`ldmatrix` and `stmatrix`."""

from cutecheck.cases.copies.warp_copies import MATRIX_CASES
from cutecheck.cases.selecting import each


@each("layout", MATRIX_CASES)
def test_layouts(case, check_layouts):
    check_layouts(case)


@each("compile", MATRIX_CASES)
def test_ptx(case, check_ptx):
    check_ptx(case)


@each("compile", MATRIX_CASES)
def test_wiring(case, check_wiring):
    check_wiring(case)


@each("run", MATRIX_CASES)
def test_values(case, check_run):
    check_run(case)
