"""`tcgen05.mma`. The default run takes a sample of each operation's variants, and --full all."""

from cutecheck.cases.blackwell.checks import VariantInstructions, VariantLayouts
from cutecheck.cases.blackwell.tcgen05_mma import (
    CALL_CASES,
    FULL_CASES,
    LAYOUT_FULL_CASES,
    LAYOUT_SAMPLE_CASES,
    MMA_SAMPLE,
    SAMPLE_CASES,
)
from cutecheck.cases.selecting import each


@each(VariantLayouts, LAYOUT_SAMPLE_CASES + LAYOUT_FULL_CASES, MMA_SAMPLE)
def test_layouts(check, verify):
    verify(check)


@each(VariantInstructions, SAMPLE_CASES + FULL_CASES, MMA_SAMPLE)
def test_descriptors(check, verify):
    verify(check)


@each(VariantInstructions, CALL_CASES)
def test_calls(check, verify):
    verify(check)
