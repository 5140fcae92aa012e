"""The TMA + WGMMA pipeline, on ragged and batched problems."""

from cutecheck.cases.gemm.matmul import PipelineCase
from cutecheck.cases.selecting import each
from cutecheck.check.kinds.layouts import LayoutCheck
from cutecheck.check.kinds.ptx import PtxCheck
from cutecheck.check.kinds.values import ValuesCheck
from kernels.gemm.pipeline import Pipeline

CASES = [
    PipelineCase(Pipeline(), (1, 64, 64, 64)),
    PipelineCase(Pipeline(), (2, 1, 1, 1)),
    PipelineCase(Pipeline(), (3, 130, 75, 333)),
    PipelineCase(Pipeline((128, 128, 64), 4, "bf16"), (2, 200, 136, 520)),
    PipelineCase(Pipeline((64, 32, 32), 2, "f16", ("mn", "k"), 64), (2, 100, 50, 150)),
    PipelineCase(Pipeline((128, 48, 16), 5, "bf16", ("k", "mn"), 32), (1, 129, 97, 100)),
    PipelineCase(Pipeline((64, 16, 16), 3, "f16", ("mn", "mn"), 0), (2, 65, 17, 70)),
]


@each(LayoutCheck, CASES)
def test_layouts(check, verify):
    verify(check)


@each(PtxCheck, CASES)
def test_ptx(check, verify):
    verify(check)


@each(ValuesCheck, CASES)
def test_values(check, verify):
    verify(check)
