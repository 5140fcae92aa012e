"""`ldmatrix` and `stmatrix`."""

from cutecheck.cases.copies.warp_copies import MATRIX_CASES
from cutecheck.cases.selecting import each
from cutecheck.check.kinds.layouts import LayoutCheck
from cutecheck.check.kinds.ptx import PtxCheck, WiringCheck
from cutecheck.check.kinds.values import ValuesCheck


@each(LayoutCheck, MATRIX_CASES)
def test_layouts(check, verify):
    verify(check)


@each(PtxCheck, MATRIX_CASES)
def test_ptx(check, verify):
    verify(check)


@each(WiringCheck, MATRIX_CASES)
def test_wiring(check, verify):
    verify(check)


@each(ValuesCheck, MATRIX_CASES)
def test_values(check, verify):
    verify(check)
