"""Jitted programs give what CPython gives for the same source. See docs/language.md."""

from cutecheck.cases.language.checks import ProgramsCompile, ProgramsInKernel, ProgramsOnHost
from cutecheck.cases.language.tables import COMPILED, IN_KERNEL, ON_HOST, QUICK_IDS
from cutecheck.cases.selecting import each


@each(ProgramsOnHost, ON_HOST, QUICK_IDS)
def test_on_host(check, verify):
    verify(check)


@each(ProgramsCompile, COMPILED)
def test_compiles(check, verify):
    verify(check)


@each(ProgramsInKernel, IN_KERNEL, QUICK_IDS)
def test_in_kernel(check, verify):
    verify(check)
