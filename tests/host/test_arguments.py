"""Scalars, constants, pointers and structures, by each way to call a function."""

from cutecheck.cases.calling.arguments import ARGUMENT_CASES, POINTER_CASES
from cutecheck.cases.selecting import each
from cutecheck.check.kinds.questions import HostQuestions, TracingQuestions


@each(HostQuestions, ARGUMENT_CASES)
def test_received(check, verify):
    verify(check)


@each(TracingQuestions, POINTER_CASES)
def test_made(check, verify):
    verify(check)
