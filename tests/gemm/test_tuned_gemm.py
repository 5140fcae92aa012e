"""The benchmark's GEMM, exact on integers. With few blocks, each takes many tiles in turn."""

from cutecheck.cases.gemm.tuned_gemm import TunedGemmCase
from cutecheck.cases.selecting import each
from cutecheck.check.kinds.layouts import LayoutCheck
from cutecheck.check.kinds.ptx import PtxCheck
from cutecheck.check.kinds.values import ValuesCheck
from kernels.gemm.tuned_gemm import TunedGemm

# N is a multiple of 8, as a TMA store may overwrite a row's padding up to 16 bytes.
CASES = [
    TunedGemmCase(TunedGemm("f16"), (1, 256, 256, 64)),
    TunedGemmCase(TunedGemm("f16"), (2, 1, 8, 1)),
    TunedGemmCase(TunedGemm("f16"), (3, 300, 520, 777)),
    TunedGemmCase(TunedGemm("bf16", blocks=4), (2, 2400, 264, 400)),
    TunedGemmCase(TunedGemm("e4m3", blocks=2), (2, 390, 328, 900)),
    TunedGemmCase(TunedGemm("f16", (128, 128), (2, 2), stages=5, blocks=4), (1, 520, 392, 200)),
    TunedGemmCase(TunedGemm("bf16", (128, 128), (1, 1), stages=2, blocks=3), (2, 260, 136, 130)),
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
