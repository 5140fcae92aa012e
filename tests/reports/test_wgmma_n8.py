"""`cute.gemm` on the DSL's own accumulator at N = 8. https://github.com/NVIDIA/cutlass/issues/3254

test_wgmma.py compares C's layout with the manual for every N, and notes where C++ spells it otherwise.
"""

from cutecheck.cases.mma.wgmma import WGMMA_CASES
from cutecheck.cases.selecting import each

NARROWEST = ("wgmma.m64n8k16.f32.f16.f16-ss-k.k", "wgmma.m64n8k32.f32.e4m3.e4m3-ss")
CASES = [case for case in WGMMA_CASES if case.id.startswith(NARROWEST)]


@each("compile", CASES)
def test_ptx(case, check_ptx):
    check_ptx(case)


@each("run", CASES)
def test_values(case, check_run):
    check_run(case)
