"""Every dense `mma.sync`, on native fragments."""

from cutecheck.cases.mma.mma_sync import MMA_SYNC_CASES
from cutecheck.cases.selecting import each
from cutecheck.check.kinds.layouts import LayoutCheck
from cutecheck.check.kinds.ptx import PtxCheck, WiringCheck
from cutecheck.check.kinds.values import ValuesCheck


@each(LayoutCheck, MMA_SYNC_CASES)
def test_layouts(check, verify):
    verify(check)


@each(PtxCheck, MMA_SYNC_CASES)
def test_ptx(check, verify):
    verify(check)


@each(WiringCheck, MMA_SYNC_CASES)
def test_wiring(check, verify):
    verify(check)


@each(ValuesCheck, MMA_SYNC_CASES)
def test_values(check, verify):
    verify(check)
