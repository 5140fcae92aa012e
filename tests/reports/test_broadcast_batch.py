"""A batch of extent 1, or of stride 0, is an ordinary batched matmul."""

from itertools import product

from cutecheck.cases.gemm.matmul import BatchedMmaCase, PipelineCase
from cutecheck.cases.selecting import each
from cutecheck.check.kinds.ptx import PtxCheck
from cutecheck.check.kinds.values import ValuesCheck
from kernels.gemm.batched_mma import BatchedMma
from kernels.gemm.pipeline import Pipeline

BATCHES = [(1, ""), (3, "a"), (3, "b"), (3, "ab")]
CASES = [
    case
    for (batch, broadcast), dynamic in product(BATCHES, (False, True))
    for case in (
        BatchedMmaCase(BatchedMma(), (batch, 32, 24, 48), broadcast, dynamic),
        PipelineCase(Pipeline((64, 16, 64), 2), (batch, 72, 24, 136), broadcast, dynamic),
    )
]


@each(PtxCheck, CASES)
def test_ptx(check, verify):
    verify(check)


@each(ValuesCheck, CASES)
def test_values(check, verify):
    verify(check)
