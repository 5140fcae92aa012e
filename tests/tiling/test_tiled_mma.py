"""How `make_tiled_mma` partitions A, B and C, in the seven tilings of a public C++ walk-through."""

import numpy as np

from cutecheck.cases.mma.tiled_mma import STEPS_CASE, TILING_CASES
from cutecheck.cases.selecting import each
from cutecheck.check.kinds.layouts import LayoutCheck
from cutecheck.check.kinds.ptx import PtxCheck
from cutecheck.check.kinds.values import ValuesCheck


@each(LayoutCheck, TILING_CASES)
def test_layouts(check, verify):
    verify(check)
    # The DSL's coordinates are now known to be these, so their multiplicities are the DSL's too.
    along_m, along_n, along_k = check.case.kernel.warps
    for where, holders in zip(check.case.coordinates().values(), (along_n, along_m, along_k), strict=True):
        counts = np.unique(where.reshape(-1, 2), axis=0, return_counts=True)[1]
        assert set(counts) == {holders}


@each(LayoutCheck, [STEPS_CASE])
def test_steps(check, verify):
    verify(check)


@each(PtxCheck, TILING_CASES)
def test_ptx(check, verify):
    verify(check)


@each(ValuesCheck, TILING_CASES)
def test_values(check, verify):
    verify(check)
