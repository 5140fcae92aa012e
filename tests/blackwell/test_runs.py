"""Values on a Blackwell card. None of these has yet run on hardware, so a failure may be the test's own."""

from cutecheck.cases.blackwell.runs import ASSEMBLED_SAMPLE, RUN_CASES
from cutecheck.cases.blackwell.unproven import Assembles, UnprovenValues
from cutecheck.cases.selecting import each


@each(Assembles, RUN_CASES, ASSEMBLED_SAMPLE)
def test_assembles(check, verify):
    verify(check)


@each(UnprovenValues, RUN_CASES)
def test_values(check, verify):
    verify(check)
