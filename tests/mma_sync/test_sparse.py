"""The sparse `mma.sync`. No release can build one, so it has only the compile depth."""

from cutecheck.cases.mma.mma_sync import SPARSE_CASES
from cutecheck.cases.selecting import each


@each("compile", SPARSE_CASES)
def test_ptx(case, check_ptx):
    check_ptx(case)
