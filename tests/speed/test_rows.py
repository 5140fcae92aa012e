"""The benchmark's memory-bound kernels. One that loses its vectors is as right as before, and slower."""

from cutecheck.cases.selecting import each
from cutecheck.cases.speed.rows import AS_TIMED, ROW_CASES, GlobalAccesses
from cutecheck.check.kinds.values import ValuesCheck

SAMPLE = {case.id for case in AS_TIMED}


@each(GlobalAccesses, ROW_CASES, SAMPLE)
def test_accesses_are_128_bits_wide(check, verify):
    verify(check)


@each(ValuesCheck, ROW_CASES)
def test_values(check, verify):
    verify(check)
