"""`cp.async`."""

from cutecheck.cases.copies.warp_copies import ASYNC_CASES
from cutecheck.cases.selecting import each
from cutecheck.check.kinds.layouts import LayoutCheck
from cutecheck.check.kinds.ptx import PtxCheck
from cutecheck.check.kinds.values import ValuesCheck


@each(LayoutCheck, ASYNC_CASES)
def test_layouts(check, verify):
    verify(check)


@each(PtxCheck, ASYNC_CASES)
def test_ptx(check, verify):
    verify(check)


@each(ValuesCheck, ASYNC_CASES)
def test_values(check, verify):
    verify(check)
