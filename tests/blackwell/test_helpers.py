"""What `cutlass.utils` works out for Blackwell: tiles, scale factors, epilogues and multicasts."""

from cutecheck.cases.blackwell.checks import VariantLayouts
from cutecheck.cases.blackwell.helpers import HELPER_CASES
from cutecheck.cases.selecting import each


@each(VariantLayouts, HELPER_CASES)
def test_helper(check, verify):
    verify(check)
