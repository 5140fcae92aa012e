"""Scalars, constants, pointers and structures, by each way to call a function."""

from cutecheck.cases.calling.arguments import ARGUMENT_CASES, POINTER_CASES
from cutecheck.cases.selecting import each
from cutecheck.check.kinds.questions import HostQuestions, TracingQuestions

SAMPLE = {
    *(
        case.id
        for case in ARGUMENT_CASES
        if case.id.startswith(("scalars", "keywords")) and case.id != "scalars-ffi-reloaded"
    ),
    *("constants-compiled", "pointers-compiled", "structures-compiled", "structures-ffi"),
}


@each(HostQuestions, ARGUMENT_CASES, SAMPLE)
def test_received(check, verify):
    verify(check)


@each(TracingQuestions, POINTER_CASES)
def test_made(check, verify):
    verify(check)
