"""The matrix copies of 8-bit values, and sm_120's block-scaled MMAs."""

from cutecheck.cases.blackwell.checks import VariantInstructions, VariantLayouts
from cutecheck.cases.blackwell.warp_variants import BYTE_MATRIX_CASES, SCALED_CASES
from cutecheck.cases.selecting import each


@each(VariantLayouts, BYTE_MATRIX_CASES + SCALED_CASES)
def test_layouts(check, verify):
    verify(check)


@each(VariantInstructions, BYTE_MATRIX_CASES + SCALED_CASES)
def test_ptx(check, verify):
    verify(check)
