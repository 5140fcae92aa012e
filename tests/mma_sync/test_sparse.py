"""The sparse `mma.sync`. No release can build one, so it has only the compile depth."""

from cutecheck.cases.mma.mma_sync import SPARSE_CASES
from cutecheck.cases.selecting import each
from cutecheck.check.kinds.ptx import PtxCheck


@each(PtxCheck, SPARSE_CASES)
def test_ptx(check, verify):
    verify(check)
