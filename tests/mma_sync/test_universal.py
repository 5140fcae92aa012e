"""`MmaUniversalOp`."""

from cutecheck.cases.mma.mma_sync import UNIVERSAL_CASES
from cutecheck.cases.selecting import each


@each("layout", UNIVERSAL_CASES)
def test_layouts(case, check_layouts):
    check_layouts(case)


@each("compile", UNIVERSAL_CASES)
def test_ptx(case, check_ptx):
    check_ptx(case)


@each("run", UNIVERSAL_CASES)
def test_values(case, check_run):
    check_run(case)
