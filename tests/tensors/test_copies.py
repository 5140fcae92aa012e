"""Copies: the width and the space of each access, and their predicates."""

from cutecheck.cases.selecting import each
from cutecheck.cases.tensors.checks import InPtx, OnGpu, OnHost, claims_case
from cutecheck.cases.tensors.ragged import RAGGED_CASES, AccessKinds
from cutecheck.cases.tensors.widths import WIDTHS
from cutecheck.check.kinds.values import ValuesCheck

CASES = [claims_case(name, "tensor copies", table) for name, table in WIDTHS.items()]


@each(OnHost, [case for case in CASES if case.id != "shared"])
def test_host(check, verify):
    verify(check)


@each(InPtx, CASES)
def test_ptx(check, verify):
    verify(check)


@each(OnGpu, CASES)
def test_values(check, verify):
    verify(check)


@each(AccessKinds, RAGGED_CASES)
def test_ragged_ptx(check, verify):
    verify(check)


@each(ValuesCheck, RAGGED_CASES)
def test_ragged_values(check, verify):
    verify(check)
