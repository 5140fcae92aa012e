"""The sweeps' reference in torch, against ml_dtypes' casts and the oracle's typed values, on the CPU."""

import numpy as np
import pytest
import torch

from cutecheck.cases.arithmetic.casts import CastCase, Casts
from cutecheck.cases.arithmetic.encodings import ENCODINGS, NARROW, PTX_NAMES
from cutecheck.oracle.formats import FORMATS, packed_bytes
from cutecheck.oracle.scalars.edges import conversion_edges
from cutecheck.oracle.scalars.operators import is_same
from cutecheck.oracle.scalars.types import FLOATS, INTEGERS, TYPES, UndefinedError
from cutecheck.standalone.sweeps import converted_numbers, sweep_fault, swept_codes


def numpy_launcher(chain, spoil=None):
    """It stands in for the kernel, and shares no code with the reference."""
    source, *targets = (FORMATS[PTX_NAMES[name]] for name in chain)

    def launcher(before, after):
        def launch():
            single_bits = np.unpackbits(before.numpy(), bitorder="little").reshape(-1, source.bits)
            values = np.packbits(single_bits, axis=1, bitorder="little").view(source.storage).ravel()
            for name, target in zip(chain[1:], targets, strict=True):
                with np.errstate(invalid="ignore"):
                    values = values.astype(np.float32) if values.itemsize < 4 and target.is_float else values
                    values = target.encode(
                        values.clip(-target.largest, target.largest) if name in NARROW else values
                    )
            values = spoil(values) if spoil else values
            after.copy_(torch.from_numpy(packed_bytes(PTX_NAMES[chain[-1]], values)))

        return launch

    return launcher


def fault_of(chain, launcher):
    case = CastCase(Casts(chain, 16, 2**12))
    return sweep_fault(launcher, case.chain, case.counts, case.low_bits, case.suspects, "cpu")


@pytest.mark.parametrize(
    "chain",
    [
        *(("Float32", x) for x in ("Float16", "BFloat16", *NARROW) if x != "Float8E8M0FNU"),
        ("Float8E8M0FNU", "Float32"),
        ("Float6E2M3FN", "Float16"),
        ("Float8E5M2", "Float16", "Float8E4M3FN"),
        ("Int4", "BFloat16"),
        ("Int16", "Uint64"),
        ("Float16", "Uint8"),
        ("Float64", "Float32"),
    ],
    ids=" ".join,
)
def test_the_reference_equals_numpy(chain):
    assert fault_of(chain, numpy_launcher(chain)) == ""


@pytest.mark.parametrize("source", FLOATS, ids=str)
def test_the_reference_equals_the_typed_values(source):
    numbers = conversion_edges(source)
    for target in (*INTEGERS, *FLOATS):
        results, undefined = converted_numbers(
            torch.tensor(numbers, dtype=torch.float64), ENCODINGS[target.name]
        )
        for at, number in enumerate(numbers):
            if target.is_float:
                assert is_same(results[at].item(), target.convert(number))
            elif undefined[at]:
                with pytest.raises(UndefinedError):
                    target.convert(number)
            else:
                assert results[at].item() == TYPES["Int64"].convert(target.convert(number))


def test_a_wrong_value_is_named():
    chain = ("Float16", "Float8E4M3FN")
    flushed = numpy_launcher(
        chain, lambda values: np.where(values == 2.0**-9, values * 0, values).astype(values.dtype)
    )
    assert fault_of(chain, flushed).startswith(
        "Float16 to Float8E4M3FN of 0.0009775161743164062 got 0.0; right is 0.001953125"
    )


def test_a_known_bug_is_named_only_if_it_explains_every_value():
    chain, twice = ("Float64", "Float8E4M3FN"), ("Float64", "Float32", "Float8E4M3FN")
    assert fault_of(chain, numpy_launcher(twice)).endswith("as if it rounds a Float64 a first time")
    assert "as if" not in fault_of(chain, numpy_launcher(twice, np.negative))


def test_a_sweep_meets_every_code():
    assert swept_codes(torch.arange(2**16), ENCODINGS["Float16"], []).unique().numel() == 2**16
    last = torch.arange(2**32 - 4, 2**32)
    assert swept_codes(last, ENCODINGS["Float32"], []).tolist() == last.tolist()
