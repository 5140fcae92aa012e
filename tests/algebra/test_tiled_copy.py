"""Which elements each thread of a tiled copy moves."""

from cutecheck.cases.algebra.partitions import CopyAtom, block_copy, layout_copy, operand_copy
from cutecheck.cases.algebra.snippets import SnippetCheck
from cutecheck.cases.mma.mma_sync import warp_mma
from cutecheck.cases.selecting import each
from cutecheck.oracle.algebra import Layout
from cutecheck.oracle.partitions import AtomTiling

FOUR_WARPS = AtomTiling(warp_mma("f16", "f32", 16), (2, 2, 1), (1, 2, 4), (32, 32, 16))
BY_ROWS = block_copy(CopyAtom("cp.async", "f16", 8), Layout((16, 4), (4, 1)), Layout((1, 8), (8, 1)))
BY_LAYOUT = layout_copy(CopyAtom("universal", "f32", 2), Layout(((2, 3), (2, 2)), ((12, 2), (1, 6))), (6, 4))
LOAD_A = operand_copy(CopyAtom("ldmatrix", "f16", 8), FOUR_WARPS, "A")
LOAD_B = operand_copy(CopyAtom("ldmatrix", "f16", 8, transpose=True), FOUR_WARPS, "B")
STORE_C = operand_copy(CopyAtom("stmatrix", "f16", 4), FOUR_WARPS, "C")

CASES = [
    *(
        copy.partition(side, (2, 1))
        for copy in (BY_ROWS, BY_LAYOUT, LOAD_A, LOAD_B, STORE_C)
        for side in "SD"
    ),
    LOAD_A.matched("S", (1, 1)),
    LOAD_B.retiled((1, 2)),
]


@each(SnippetCheck, CASES)
def test_layouts(check, verify):
    verify(check)
