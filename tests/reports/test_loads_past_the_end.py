"""A pipeline must load each tile once, and none past the last. Its product would not show if it did."""

import pytest

from cutecheck.cases.gemm.matmul import OverrunningPipelineCase, PipelineCase
from cutecheck.cases.selecting import each
from cutecheck.check.kinds.ptx import PtxCheck
from cutecheck.check.kinds.values import ValuesCheck
from kernels.gemm.pipeline import Pipeline

TILE = (64, 16, 64)


def overrunning(stages, k, fault):
    return OverrunningPipelineCase(Pipeline(TILE, stages, fault=fault), (1, 64, 16, k)).check(ValuesCheck)


CASES = [
    PipelineCase(Pipeline(TILE, stages), (1, 64, 16, k))
    for stages in range(2, 6)
    for k in sorted({64 * tiles for tiles in (1, stages - 1, stages, stages + 1, 10)} | {64 * stages + 9})
]


@each(PtxCheck, CASES)
def test_ptx(check, verify):
    verify(check)


@each(ValuesCheck, CASES)
def test_loads(check, verify):
    verify(check)


@pytest.mark.sm_90a
@pytest.mark.parametrize(
    ("check", "extra"),
    [(overrunning(3, 640, "refill_in_drain"), [10, 11, 12]), (overrunning(4, 128, "overfill"), [2, 3])],
    ids=["m64n16k16-refill_in_drain", "m64n16k16-overfill"],
)
def test_extra_loads_are_caught(check, extra, verify):
    verify(check)
    with pytest.raises(AssertionError, match=f"loads issued: {len(extra)} of") as caught:
        verify(PipelineCase(check.case.kernel, check.case.problem).check(ValuesCheck))
    for tile in extra:
        assert f"tile of K {tile}: got 1, right is 0" in str(caught.value)
