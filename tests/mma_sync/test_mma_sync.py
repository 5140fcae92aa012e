"""Every dense `mma.sync`, on native fragments."""

from cutecheck.cases.mma.mma_sync import MMA_SYNC_CASES
from cutecheck.cases.selecting import each


@each("layout", MMA_SYNC_CASES)
def test_layouts(case, check_layouts):
    check_layouts(case)


@each("compile", MMA_SYNC_CASES)
def test_ptx(case, check_ptx):
    check_ptx(case)


@each("compile", MMA_SYNC_CASES)
def test_wiring(case, check_wiring):
    check_wiring(case)


@each("run", MMA_SYNC_CASES)
def test_values(case, check_run):
    check_run(case)
