"""A pipeline must load each tile once, and none past the last. Its product would not show if it did."""

import pytest

from cutecheck.cases.gemm.matmul import PipelineCase
from cutecheck.cases.selecting import each
from kernels.gemm.pipeline import Pipeline

TILE = (64, 16, 64)


def pipeline(stages, k, fault=""):
    return PipelineCase(Pipeline(TILE, stages, fault=fault), (1, 64, 16, k))


CASES = [
    pipeline(stages, k)
    for stages in range(2, 6)
    for k in sorted({64 * tiles for tiles in (1, stages - 1, stages, stages + 1, 10)} | {64 * stages + 9})
]


@each("compile", CASES)
def test_ptx(case, check_ptx):
    check_ptx(case)


@each("run", CASES)
def test_loads(case, check_run):
    check_run(case)


@pytest.mark.sm_90a
@pytest.mark.parametrize(
    ("faulty", "extra"),
    [(pipeline(3, 640, "refill_in_drain"), [10, 11, 12]), (pipeline(4, 128, "overfill"), [2, 3])],
    ids=["m64n16k16-refill_in_drain", "m64n16k16-overfill"],
)
def test_extra_loads_are_caught(faulty, extra, check_run):
    with pytest.raises(AssertionError, match=f"loads issued: {len(extra)} of") as caught:
        check_run(faulty)
    for tile in extra:
        assert f"tile of K {tile}: got 1, right is 0" in str(caught.value)
