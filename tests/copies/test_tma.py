"""TMA, at every rank and swizzle."""

from cutecheck.cases.copies.tma import TMA_CASES
from cutecheck.cases.selecting import each
from cutecheck.check.kinds.layouts import LayoutCheck
from cutecheck.check.kinds.ptx import PtxCheck
from cutecheck.check.kinds.values import ValuesCheck


@each(LayoutCheck, TMA_CASES)
def test_layouts(check, verify):
    verify(check)


@each(PtxCheck, TMA_CASES)
def test_ptx(check, verify):
    verify(check)


@each(ValuesCheck, TMA_CASES)
def test_values(check, verify):
    verify(check)
