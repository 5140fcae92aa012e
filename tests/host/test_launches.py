"""Launch shapes, clusters, shared memory and streams."""

from cutecheck.cases.calling.launches import REQUESTED_CASES, SEEN_CASES
from cutecheck.cases.selecting import each
from cutecheck.check.kinds.questions import GpuQuestions, HostQuestions


@each(HostQuestions, REQUESTED_CASES)
def test_requested(check, verify):
    verify(check)


@each(GpuQuestions, SEEN_CASES)
def test_seen(check, verify):
    verify(check)
