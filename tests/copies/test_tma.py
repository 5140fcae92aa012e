"""TMA, at every rank and swizzle."""

from cutecheck.cases.copies.tma import TMA_CASES
from cutecheck.cases.selecting import each


@each("layout", TMA_CASES)
def test_layouts(case, check_layouts):
    check_layouts(case)


@each("compile", TMA_CASES)
def test_ptx(case, check_ptx):
    check_ptx(case)


@each("run", TMA_CASES)
def test_values(case, check_run):
    check_run(case)
