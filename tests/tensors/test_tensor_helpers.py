"""CuTe's small functions on shapes and layouts, against their definitions."""

from functools import partial

from cutecheck.cases.selecting import each
from cutecheck.cases.tensors.checks import InPtx, OnGpu, OnHost, claims_case
from cutecheck.cases.tensors.helpers import HELPERS, helper_claims

CASES = [claims_case(name, "layout helpers", partial(helper_claims, name)) for name in HELPERS]


@each(OnHost, CASES)
def test_host(check, verify):
    verify(check)


@each(InPtx, CASES, sample=())
def test_ptx(check, verify):
    verify(check)


@each(OnGpu, CASES)
def test_values(check, verify):
    verify(check)
