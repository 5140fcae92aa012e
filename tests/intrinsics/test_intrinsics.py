"""`cute.arch`, `cute.math` and fast division: a test for each function, with a part for each form of it."""

from cutecheck.cases.intrinsics.checks import CallPtxCheck, CallValuesCheck
from cutecheck.cases.intrinsics.suite import cases_with
from cutecheck.cases.selecting import each


@each(CallPtxCheck, cases_with(CallPtxCheck))
def test_ptx(check, verify):
    verify(check)


@each(CallValuesCheck, cases_with(CallValuesCheck))
def test_values(check, verify):
    verify(check)
