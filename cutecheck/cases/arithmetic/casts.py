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
# The pairs that the host can't run, or for which the DSL has a routine of its own, with their lengths.
ALSO_IN_THE_PTX = {
    **{(small, "BFloat16"): [3, 4] if small == "Int8" else [4] for small in ("Int4", "Int8", "Uint8")},
    **{("Float64", half): [0, 4] for half in ("Float16", "BFloat16")},
}
CHAINS = [
    ("Int8", E4M3),
    ("Int16", E5M2),
    (E4M3, "Int8"),
    (E5M2, E4M3),
    ("Float32", E4M3, "Float32"),
    ("Float32", E5M2, "BFloat16"),
    ("Float32", "BFloat16", E4M3),
    (E4M3, "Float16", E5M2),
    ("Float32", "Float4E2M1FN", "Float32"),
    ("Float32", "Float6E3M2FN", "Float16"),
]


def _cases(chain: tuple[str, ...], *lengths: int, is_exhaustive: bool = False) -> Iterator[CastCase]:
    """A type narrower than a byte comes only in vectors of whole words."""
    if any(ENCODINGS[name].bits < 8 for name in chain):
        lengths = (16,)
    for length in lengths:
        kernel = Casts(chain, length, CHUNK // length if is_exhaustive else THREADS)
        yield CastCase(kernel, is_exhaustive)
        if set(chain) & set(NEWEST) and "Float32" in chain:
            yield CastCase(kernel, is_exhaustive, "sm_120f")


def _narrow_cases() -> Iterator[CastCase]:
    for wide, narrow in itertools.product(WIDE, NARROW):
        lengths = (0, 2, 3, 4) if wide == "Float32" and narrow in FP8 else (4,)
        yield from _cases((wide, narrow), *lengths)
        yield from _cases((narrow, wide), *lengths)
    for chain in CHAINS:
        yield from _cases(chain, 4)
    for narrow in (*FP8, "Float8E8M0FNU"):
        yield CastCase(Casts((narrow, "Float32"), 2, THREADS, by_lane=True))


def _wide_cases() -> Iterator[CastCase]:
    """The pairs are scalars and vectors in turn. The tables have both forms of each, at the edges."""
    pairs = [*itertools.product(SMALL, [*INTEGERS, *WIDE]), *itertools.product(("Float32", "Float64"), WIDE)]
    pairs = [pair for pair in pairs if pair[0] != pair[1] and pair != ("Float32", "Float64")]
    for pair, length in zip(pairs, itertools.cycle((0, 4)), strict=False):
        yield from _cases(pair, *ALSO_IN_THE_PTX.get(pair, [length]))


NARROW_CASES, WIDE_CASES = list(_narrow_cases()), list(_wide_cases())
EXHAUSTIVE_CASES = [
    case
    for target in ("Float16", "BFloat16", *NARROW)
    for case in _cases(("Float32", target), 4, is_exhaustive=True)
]
PTX_CASES = [*NARROW_CASES, *(case for case in WIDE_CASES if case.kernel.chain in ALSO_IN_THE_PTX)]
# What E8M0 makes of a negative number, a zero or an overflow is written nowhere.
SWEPT_CASES = [
    x for x in (*NARROW_CASES, *WIDE_CASES, *EXHAUSTIVE_CASES) if "Float8E8M0FNU" not in x.kernel.chain[1:]
]
