"""The persistent tile schedulers, on the CPU for many problems and on a GPU for one."""

from cutecheck.cases.helpers.schedulers import GPU_WALK_CASES, HOST_WALK_CASES
from cutecheck.cases.selecting import each
from cutecheck.check.kinds.questions import HostQuestions
from cutecheck.check.kinds.values import ValuesCheck

SAMPLE = {
    "static-1x1-swizzle3-alongN-1clusters",
    "static-2x1-swizzle1-alongN-5clusters",
    "static-1x2-swizzle2-alongM-5clusters",
    "static-2x4-swizzle1-alongM-5clusters",
    "runtime-1x1-swizzle1-alongN-5clusters",
}


@each(HostQuestions, HOST_WALK_CASES, SAMPLE)
def test_order(check, verify):
    verify(check)


@each(ValuesCheck, GPU_WALK_CASES, SAMPLE)
def test_values(check, verify):
    verify(check)
