"""Conversions between the integers, Boolean and the floats of 16 bits or more."""

from cutecheck.cases.arithmetic.conversions import CONVERSION_TABLES, FULL_CONVERSION_TABLES
from cutecheck.cases.arithmetic.table import InKernel, OnHost
from cutecheck.cases.selecting import each

TABLES = [*CONVERSION_TABLES, *FULL_CONVERSION_TABLES]
SAMPLE = {table.id for table in CONVERSION_TABLES}


@each(OnHost, TABLES, SAMPLE)
def test_host(check, verify):
    verify(check)


@each(InKernel, TABLES, SAMPLE)
def test_values(check, verify):
    verify(check)
