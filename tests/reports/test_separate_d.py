"""An MMA must write D, whether or not D is C. https://github.com/NVIDIA/cutlass/issues/3689"""

from itertools import product

from cutecheck.cases.mma.mma_sync import AllOnesCase, MmaSyncCase
from cutecheck.cases.mma.wgmma import WgmmaCase
from cutecheck.cases.selecting import each
from cutecheck.check.kinds.ptx import PtxCheck
from cutecheck.check.kinds.values import ValuesCheck
from kernels.mma.mma_sync import MmaSync
from kernels.mma.wgmma import Wgmma

CALLS = list(product(("gemm", "mma_atom_call"), (False, True), (False, True)))  # call, separate D, zero C
CASES = [
    *(MmaSyncCase(MmaSync("bf16", "f32", 16, *call)) for call in CALLS),
    *(
        AllOnesCase(MmaSync("bf16", "f32", 16, "mma_atom_call", apart, zero_c=True))
        for apart in (False, True)
    ),
    *(WgmmaCase(Wgmma(("bf16", "bf16", "f32"), 16, 16, "smem", ("k", "k"), 32, *call)) for call in CALLS),
]


@each(PtxCheck, CASES)
def test_ptx(check, verify):
    verify(check)


@each(ValuesCheck, CASES)
def test_values(check, verify):
    verify(check)
