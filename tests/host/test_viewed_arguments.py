"""DLPack's views, marked layouts, fake tensors, and the C header of an exported function."""

from cutecheck.cases.calling.views import HEADER_CASES, MADE_CASES, VIEW_CASES
from cutecheck.cases.selecting import each
from cutecheck.check.kinds.questions import HostQuestions, TracingQuestions


@each(HostQuestions, VIEW_CASES, {"views-compiled", "unlike-compiled", "unlike-ffi", "shared-symbol-ffi"})
def test_received(check, verify):
    verify(check)


@each(TracingQuestions, MADE_CASES)
def test_made(check, verify):
    verify(check)


@each(HostQuestions, HEADER_CASES)
def test_header(check, verify):
    verify(check)
