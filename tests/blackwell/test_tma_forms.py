"""TMA for a pair of CTAs, and its gather and scatter of four rows."""

from cutecheck.cases.blackwell.tma_forms import TMA_FORM_CASES
from cutecheck.cases.selecting import each
from cutecheck.check.kinds.ptx import PtxCheck


@each(PtxCheck, TMA_FORM_CASES)
def test_ptx(check, verify):
    verify(check)
