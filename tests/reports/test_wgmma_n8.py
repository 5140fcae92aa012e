"""`cute.gemm` on the DSL's own accumulator at N = 8. https://github.com/NVIDIA/cutlass/issues/3254

test_wgmma.py compares C's layout with the manual for every N, and notes where C++ spells it otherwise.
"""

from cutecheck.cases.mma.wgmma import WGMMA_CASES
from cutecheck.cases.selecting import each
from cutecheck.check.kinds.ptx import PtxCheck
from cutecheck.check.kinds.values import ValuesCheck

NARROWEST = ("wgmma.m64n8k16.f32.f16.f16-ss-k.k", "wgmma.m64n8k32.f32.e4m3.e4m3-ss")
CASES = [case for case in WGMMA_CASES if case.id.startswith(NARROWEST)]


@each(PtxCheck, CASES)
def test_ptx(check, verify):
    verify(check)


@each(ValuesCheck, CASES)
def test_values(check, verify):
    verify(check)
