"""Each view of a tensor, after other steps, against numpy's indexing. `cutecheck hunt` tries many more."""

from functools import partial

from cutecheck.cases.selecting import each
from cutecheck.cases.tensors.checks import InPtx, OnGpu, OnHost, claims_case
from cutecheck.cases.tensors.drawing import seeded_claims
from cutecheck.oracle.views import VIEWS

CASES = [claims_case(name, "tensor views", partial(seeded_claims, name, 0, 16)) for name in VIEWS]
MORE = [claims_case(f"{name}-more", "tensor views", partial(seeded_claims, name, 16, 46)) for name in VIEWS]


@each(OnHost, CASES + MORE, sample=VIEWS)
def test_host(check, verify):
    verify(check)


@each(InPtx, CASES, sample=())
def test_ptx(check, verify):
    verify(check)


@each(OnGpu, CASES)
def test_values(check, verify):
    verify(check)
