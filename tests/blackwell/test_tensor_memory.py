"""Tensor memory's loads, stores, copies and allocation."""

from cutecheck.cases.blackwell.checks import VariantInstructions, VariantLayouts
from cutecheck.cases.blackwell.tensor_memory import ACCESS_CASES, ACCESS_SAMPLE, ALLOCATION_CASES, COPY_CASES
from cutecheck.cases.selecting import each


@each(VariantLayouts, ACCESS_CASES, ACCESS_SAMPLE)
def test_access_layouts(check, verify):
    verify(check)


@each(VariantInstructions, ACCESS_CASES, ACCESS_SAMPLE)
def test_access_ptx(check, verify):
    verify(check)


@each(VariantInstructions, COPY_CASES)
def test_copy_descriptors(check, verify):
    verify(check)


@each(VariantInstructions, ALLOCATION_CASES)
def test_allocation(check, verify):
    verify(check)
