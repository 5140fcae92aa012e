"""`MmaUniversalOp`."""

from cutecheck.cases.mma.mma_sync import UNIVERSAL_CASES
from cutecheck.cases.selecting import each
from cutecheck.check.kinds.layouts import LayoutCheck
from cutecheck.check.kinds.ptx import PtxCheck
from cutecheck.check.kinds.values import ValuesCheck


@each(LayoutCheck, UNIVERSAL_CASES)
def test_layouts(check, verify):
    verify(check)


@each(PtxCheck, UNIVERSAL_CASES)
def test_ptx(check, verify):
    verify(check)


@each(ValuesCheck, UNIVERSAL_CASES)
def test_values(check, verify):
    verify(check)
