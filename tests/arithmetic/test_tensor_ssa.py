"""Broadcasts, `where`, indexing and reductions of a TensorSSA, at odd and even sizes."""

from cutecheck.cases.arithmetic.table import InKernel, OnHost
from cutecheck.cases.arithmetic.tensors import FULL_TENSOR_TABLES, TENSOR_TABLES
from cutecheck.cases.selecting import each

TABLES = [*TENSOR_TABLES, *FULL_TENSOR_TABLES]
SAMPLE = {table.id for table in TENSOR_TABLES}


@each(OnHost, TABLES, SAMPLE)
def test_host(check, verify):
    verify(check)


@each(InKernel, TENSOR_TABLES)
def test_values(check, verify):
    verify(check)
