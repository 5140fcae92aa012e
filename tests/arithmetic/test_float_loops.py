"""Float operators in a kernel round to nearest and keep subnormals, in a vectorized loop too."""

from cutecheck.cases.arithmetic.rounding import FLOAT_LOOP_CASES, RoundingCheck
from cutecheck.cases.selecting import each
from cutecheck.check.kinds.values import ValuesCheck

SAMPLE = {case.id for case in FLOAT_LOOP_CASES if case.dtype == "f32"}


@each(RoundingCheck, FLOAT_LOOP_CASES, SAMPLE)
def test_ptx(check, verify):
    verify(check)


@each(ValuesCheck, FLOAT_LOOP_CASES)
def test_values(check, verify):
    verify(check)
