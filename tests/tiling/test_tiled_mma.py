"""How `make_tiled_mma` partitions A, B and C, in the seven tilings of a public C++ walk-through."""

import numpy as np

from cutecheck.cases.mma.tiled_mma import STEPS_CASE, TILING_CASES
from cutecheck.cases.selecting import each


@each("layout", TILING_CASES)
def test_layouts(case, check_layouts):
    check_layouts(case)
    # The DSL's coordinates are now known to be these, so their multiplicities are the DSL's too.
    along_m, along_n, along_k = case.kernel.warps
    for where, holders in zip(case.coordinates().values(), (along_n, along_m, along_k), strict=True):
        counts = np.unique(where.reshape(-1, 2), axis=0, return_counts=True)[1]
        assert set(counts) == {holders}


@each("layout", [STEPS_CASE])
def test_steps(case, check_layouts):
    check_layouts(case)


@each("compile", TILING_CASES)
def test_ptx(case, check_ptx):
    check_ptx(case)


@each("run", TILING_CASES)
def test_values(case, check_run):
    check_run(case)
