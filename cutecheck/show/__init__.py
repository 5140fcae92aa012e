"""Which lane and register holds each element of an instruction's operands, by the oracle alone."""

import re

from cutecheck.base.paths import expose_suite
from cutecheck.show.blackwell import blackwell_chart
from cutecheck.show.charts import Chart, Sheet
from cutecheck.show.mnemonics import chart_of_mnemonic

# What follows a hyphen is no PTX, and tells the cases of one instruction apart.
CASE_ID = re.compile(r"\s*(?:\S*::\w+\[(?P<tested>[^\]\s]+)\].*|(?P<bare>\w+\.[\w.]+-[\w.-]+)\s*)", re.DOTALL)


def chart_of(typed: str) -> Chart | Sheet:
    """Of a PTX instruction, of a descriptor, of a case's id, or of a test's."""
    if chart := blackwell_chart(typed):
        return chart
    named = CASE_ID.fullmatch(typed)
    name = named["tested"] or named["bare"] if named else typed
    if not named or "-" not in name:
        return chart_of_mnemonic(name)
    expose_suite()
    from cutecheck.show.cases import chart_of_case  # it imports the DSL

    return chart_of_case(name)
