"""The index, phase and count of a pipeline's state, on the CPU."""

from cutecheck.cases.selecting import each
from cutecheck.cases.staging.states import STATE_CASES
from cutecheck.check.kinds.questions import HostQuestions


@each(HostQuestions, STATE_CASES)
def test_states(check, verify):
    verify(check)
