"""Every WGMMA. Without --full, only a sample is compiled and run. The wiring is followed for that sample."""

from cutecheck.cases.mma.wgmma import WGMMA_CASES, WGMMA_SAMPLE
from cutecheck.cases.selecting import each


@each("layout", WGMMA_CASES)
def test_layouts(case, check_layouts):
    check_layouts(case)


@each("compile", WGMMA_CASES, WGMMA_SAMPLE)
def test_ptx(case, check_ptx):
    check_ptx(case)


@each("compile", [case for case in WGMMA_CASES if case.id in WGMMA_SAMPLE])
def test_wiring(case, check_wiring):
    check_wiring(case)


@each("run", WGMMA_CASES, WGMMA_SAMPLE)
def test_values(case, check_run):
    check_run(case)
