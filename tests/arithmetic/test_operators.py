"""Every operator, comparison and builtin, on every type and in every form: its result's type and value."""

from cutecheck.cases.arithmetic.expressions import EXPRESSION_TABLES
from cutecheck.cases.arithmetic.operators import FULL_OPERATOR_TABLES, OPERATOR_TABLES
from cutecheck.cases.arithmetic.table import InKernel, OnHost
from cutecheck.cases.selecting import each

TABLES = [*OPERATOR_TABLES, *EXPRESSION_TABLES, *FULL_OPERATOR_TABLES]
SAMPLE = {table.id for table in (*OPERATOR_TABLES, *EXPRESSION_TABLES)}


@each(OnHost, TABLES, SAMPLE)
def test_host(check, verify):
    verify(check)


@each(InKernel, [table for table in TABLES if table.id in SAMPLE and not table.id.startswith("folded")])
def test_values(check, verify):
    verify(check)
