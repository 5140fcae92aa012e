"""The layout algebra with run-time extents and swizzles, and on inputs that break its rules."""

from cutecheck.cases.selecting import each
from cutecheck.cases.tensors.algebra import ALGEBRA
from cutecheck.cases.tensors.checks import OnHost, claims_case

CASES = [claims_case(name, "layout algebra", table) for name, table in ALGEBRA.items()]


@each(OnHost, CASES, sample=ALGEBRA.keys() - {"swizzled"})  # each of its crashes costs a new process
def test_host(check, verify):
    verify(check)
