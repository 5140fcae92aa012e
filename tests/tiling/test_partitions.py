"""Each thread's coordinates in tilings of the atoms that test_tiled_mma.py does not have."""

from cutecheck.cases.algebra.partitions import mma_partition
from cutecheck.cases.algebra.snippets import SnippetCheck
from cutecheck.cases.selecting import each
from cutecheck.oracle.instructions import Mma, every_mma
from cutecheck.oracle.partitions import AtomTiling

MMAS, AS_IT_IS = every_mma(), (None, None, None)
FMA = Mma("fma", 1, 1, 1, "f32", "f32", "f32", "sm_80", True)

TILINGS = [
    AtomTiling(MMAS["wgmma.m64n64k16.f32.f16.f16"], (1, 1, 1), (1, 1, 1), AS_IT_IS),
    AtomTiling(MMAS["wgmma.m64n24k16.f16.f16.f16"], (2, 1, 1), (1, 2, 2), AS_IT_IS, a_in_registers=True),
    AtomTiling(MMAS["wgmma.m64n16k32.f32.e4m3.e5m2"], (1, 2, 1), (2, 1, 2), (128, 32, 32)),
    AtomTiling(MMAS["wgmma.m64n32k32.s32.s8.u8"], (1, 1, 1), (1, 1, 1), AS_IT_IS, a_in_registers=True),
    AtomTiling(MMAS["mma.m16n8k8.f32.bf16.bf16"], (2, 3, 1), (3, 1, 6), (64, 24, 8)),
    AtomTiling(FMA, (8, 4, 1), (4, 1, 32), (((8, 2), (2, 1)), 4, None)),
]


@each(SnippetCheck, [mma_partition(tiling, operand, (2, 2, 2)) for tiling in TILINGS for operand in "ABC"])
def test_layouts(check, verify):
    verify(check)
