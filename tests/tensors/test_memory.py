"""Pointers, offsets past 2^31, structs, the allocator of shared memory, and printing."""

from cutecheck.cases.selecting import each
from cutecheck.cases.tensors.addresses import far_claims, far_read_claims, misaligned_claims, pointer_claims
from cutecheck.cases.tensors.checks import InPtx, OnGpu, OnHost, claims_case
from cutecheck.cases.tensors.printing import printing_claims
from cutecheck.cases.tensors.storage import allocator_claims, scalar_member_claims, struct_claims

ROW = "tensor memory"
CASES = [
    claims_case("pointers", ROW, pointer_claims),
    claims_case("far-views", ROW, far_claims),
    claims_case("far-reads", ROW, far_read_claims),
    claims_case("struct", ROW, struct_claims),
    claims_case("struct-scalars", ROW, scalar_member_claims, "cutlass.cute.struct._ScalarData"),
    claims_case("printing", ROW, printing_claims),
]
MISALIGNED = claims_case("misaligned", ROW, misaligned_claims)  # a crash costs a new process
ALLOCATOR = claims_case("allocator", ROW, allocator_claims)


@each(OnHost, [*CASES, MISALIGNED], sample=[case.id for case in CASES])
def test_host(check, verify):
    verify(check)


@each(InPtx, [*CASES, ALLOCATOR], sample=("allocator", "printing"))
def test_ptx(check, verify):
    verify(check)


@each(OnGpu, [*CASES, ALLOCATOR])
def test_values(check, verify):
    verify(check)
