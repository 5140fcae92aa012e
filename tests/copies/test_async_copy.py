"""`cp.async`."""

from cutecheck.cases.copies.warp_copies import ASYNC_CASES
from cutecheck.cases.selecting import each


@each("layout", ASYNC_CASES)
def test_layouts(case, check_layouts):
    check_layouts(case)


@each("compile", ASYNC_CASES)
def test_ptx(case, check_ptx):
    check_ptx(case)


@each("run", ASYNC_CASES)
def test_values(case, check_run):
    check_run(case)
