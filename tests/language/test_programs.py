"""Jitted programs give what CPython gives for the same source. See docs/language.md."""

from cutecheck.cases.language.checks import ProgramsCompile, ProgramsInKernel, ProgramsOnHost
from cutecheck.cases.language.tables import QUICK_IDS, TABLES
from cutecheck.cases.selecting import each


@each(ProgramsOnHost, TABLES, QUICK_IDS)
def test_on_host(check, verify):
    verify(check)


@each(ProgramsCompile, TABLES, {"nesting.two_deep.while", "carried.types.for"})
def test_compiles(check, verify):
    verify(check)


@each(ProgramsInKernel, TABLES, QUICK_IDS)
def test_in_kernel(check, verify):
    verify(check)
