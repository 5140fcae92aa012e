"""Which conversions a kernel tries, in which forms."""

import itertools
from collections.abc import Iterator

from cutecheck.cases.arithmetic.encodings import ENCODINGS, FP8, INTEGERS, NARROW, NEWEST, WIDE
from cutecheck.cases.arithmetic.sweeps import CastCase
from kernels.arithmetic.casts import Casts

THREADS = 2**13
CHUNK = 2**22  # the values of one launch of an exhaustive sweep, which keeps it near 300 MB
E4M3, E5M2 = FP8
SMALL = ["Int4", "Int8", "Uint8", "Int16", "Uint16", "Float16", "BFloat16"]
CHAINS = [
    ("Float32", E4M3, "Float32"),
    ("Float32", E5M2, "BFloat16"),
    ("Float32", "BFloat16", E4M3),
    ("Float32", "Float16", E5M2),
    (E4M3, "Float16", E5M2),
    (E5M2, "Float32", E4M3),
    ("Float32", "Float4E2M1FN", "Float32"),
    ("Float32", "Float6E3M2FN", "Float16"),
]


def _cases(chain: tuple[str, ...], *lengths: int, is_exhaustive: bool = False) -> Iterator[CastCase]:
    """A type narrower than a byte comes only in vectors of whole words."""
    if any(ENCODINGS[name].bits < 8 for name in chain):
        lengths = (16,)
    for length in lengths:
        kernel = Casts(chain, length, CHUNK // length if is_exhaustive else THREADS)
        for family in ("sm_100f", "sm_120f") if set(chain) & set(NEWEST) else ("sm_100f",):
            yield CastCase(kernel, is_exhaustive, family)


def _narrow_cases() -> Iterator[CastCase]:
    for wide, narrow in itertools.product(WIDE, NARROW):
        lengths = (0, 1, 2, 3, 4, 6, 16) if wide == "Float32" and narrow in FP8 else (0, 2, 4)
        yield from _cases((wide, narrow), *lengths)
        yield from _cases((narrow, wide), *lengths)
    for integer, narrow in itertools.product(("Int8", "Int16"), FP8):
        yield from _cases((integer, narrow), 4)
        yield from _cases((narrow, integer), 4)
    for chain in [(E4M3, E5M2), (E5M2, E4M3), *CHAINS]:
        yield from _cases(chain, 4)


def _wide_cases() -> Iterator[CastCase]:
    pairs = [*itertools.product(SMALL, [*INTEGERS, *WIDE]), *itertools.product(("Float32", "Float64"), WIDE)]
    for source, target in pairs:
        if source != target and (source, target) != ("Float32", "Float64"):
            odd = (2, 3, 7) if target == "BFloat16" else ()
            yield from _cases((source, target), 0, 4, *odd)


NARROW_CASES, WIDE_CASES = list(_narrow_cases()), list(_wide_cases())
EXHAUSTIVE_CASES = [
    case
    for target in ("Float16", "BFloat16", *NARROW)
    for case in _cases(("Float32", target), 4, is_exhaustive=True)
]
PTX_CASES = [*NARROW_CASES, *WIDE_CASES]
# What E8M0 makes of a negative number, a zero or an overflow is written nowhere.
SWEPT_CASES = [x for x in (*PTX_CASES, *EXHAUSTIVE_CASES) if "Float8E8M0FNU" not in x.kernel.chain[1:]]


def is_in_ptx_sample(case: CastCase) -> bool:
    """Each pair that the host can't run, in one form, and every form from and to Float32."""
    chain, length = case.kernel.chain, case.kernel.length
    if case.needs == "sm_120f":
        return False
    if not set(chain) & set(NARROW):
        is_device_only = chain == ("Int8", "BFloat16") or (chain[0] == "Float64" and chain[1].endswith("16"))
        return (is_device_only and length in (3, 4)) or chain == ("Int4", "BFloat16")
    if len(chain) == 2 and "Float32" in chain and set(chain) & set(FP8):
        return length in (0, 2, 4)
    return length in (4, 16) and "Int16" not in chain and chain not in CHAINS[2:]
