"""Conversions in a kernel, fp8, fp6 and fp4 included: how the PTX rounds, and every value of the source."""

from cutecheck.cases.arithmetic.casts import PTX_CASES, SWEPT_CASES
from cutecheck.cases.arithmetic.rounding import RoundingCheck
from cutecheck.cases.arithmetic.sweeps import SweepCheck
from cutecheck.cases.selecting import each


@each(RoundingCheck, PTX_CASES, {case.id for case in PTX_CASES if case.needs != "sm_120f"})
def test_ptx(check, verify):
    verify(check)


@each(SweepCheck, SWEPT_CASES, {case.id for case in SWEPT_CASES if not case.is_exhaustive})
def test_values(check, verify):
    verify(check)
