"""Every WGMMA. Without --full, only a sample is compiled and run. The wiring is followed for that sample."""

from cutecheck.cases.mma.wgmma import WGMMA_CASES, WGMMA_SAMPLE
from cutecheck.cases.selecting import each
from cutecheck.check.kinds.layouts import LayoutCheck
from cutecheck.check.kinds.ptx import PtxCheck, WiringCheck
from cutecheck.check.kinds.values import ValuesCheck


@each(LayoutCheck, WGMMA_CASES)
def test_layouts(check, verify):
    verify(check)


@each(PtxCheck, WGMMA_CASES, WGMMA_SAMPLE)
def test_ptx(check, verify):
    verify(check)


@each(WiringCheck, [case for case in WGMMA_CASES if case.id in WGMMA_SAMPLE])
def test_wiring(check, verify):
    verify(check)


@each(ValuesCheck, WGMMA_CASES, WGMMA_SAMPLE)
def test_values(check, verify):
    verify(check)
