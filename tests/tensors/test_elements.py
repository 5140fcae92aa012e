"""Every type of element is loaded, stored, viewed and recast as itself."""

from functools import partial

from cutecheck.cases.selecting import each
from cutecheck.cases.tensors.checks import InPtx, OnGpu, OnHost, claims_case
from cutecheck.cases.tensors.elements import move_claims, recast_claims, storage_claims, type_claims
from cutecheck.cases.tensors.programs import BITS

ROW = "tensor elements"
MOVED = [claims_case(name, ROW, partial(move_claims, name)) for name in BITS]
EVERY_ACCESS = [
    claims_case(f"{name}-every-access", ROW, partial(move_claims, name, True))
    for name in ("Float16", "Int8", "Float64", "Boolean")
]
OTHERS = [
    claims_case("recast", ROW, recast_claims),
    claims_case("storage", ROW, storage_claims),
    *(
        claims_case(f"{name}-kept", ROW, partial(type_claims, name))
        for name in ("Uint8", "Uint32", "Boolean")
    ),
]
ON_HOST = MOVED + OTHERS
IN_KERNELS = [case for case in ON_HOST if not case.id.startswith("Float6E")]  # the DSL copies no fp6
SAMPLE = {case.id for case in ON_HOST} - {"Uint32-kept"}


@each(OnHost, ON_HOST + EVERY_ACCESS, SAMPLE)
def test_host(check, verify):
    verify(check)


@each(InPtx, IN_KERNELS, sample=())
def test_ptx(check, verify):
    verify(check)


@each(OnGpu, IN_KERNELS + EVERY_ACCESS[:1], SAMPLE)
def test_values(check, verify):
    verify(check)
