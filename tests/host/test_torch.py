"""torch's tensors as arguments, and the helpers in `cutlass.torch`."""

from cutecheck.cases.calling.with_torch import CPU_VIEW_CASES, GPU_VIEW_CASES, HELPER_CASES
from cutecheck.cases.selecting import each
from cutecheck.check.kinds.questions import GpuQuestions, HostQuestions


@each(HostQuestions, HELPER_CASES)
def test_helpers(check, verify):
    verify(check)


@each(HostQuestions, CPU_VIEW_CASES, {"views-direct", "views-ffi"})
def test_on_cpu(check, verify):
    verify(check)


@each(GpuQuestions, GPU_VIEW_CASES)
def test_on_gpu(check, verify):
    verify(check)
