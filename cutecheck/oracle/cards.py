"""How each card's tensor cores sum floats, and how far that is confirmed. See docs/arithmetic.md."""

from collections.abc import Sequence
from dataclasses import dataclass

from cutecheck.oracle.data import FLOAT_KINDS
from cutecheck.oracle.families.family import FP8
from cutecheck.oracle.instructions import Mma

Card = tuple[int, int]  # a compute capability

A100, ADA, HOPPER, B200 = (8, 0), (8, 9), (9, 0), (10, 0)
HALVES, TF32 = ("f16", "bf16"), ("tf32",)
RECORDED_KINDS = ("normal",)  # the published recordings hold nothing huge, tiny or special


@dataclass(frozen=True)
class Rule:
    block: int  # products that are summed at once
    aligned_bits: int  # kept of each term, below the largest exponent
    kept_bits: int = 23  # of an f32 sum's fraction
    widened: bool = False  # the card lacks the instruction, and ptxas builds it from two f16 ones


@dataclass(frozen=True)
class Arithmetic:
    card: Card
    families: Sequence[str]
    inputs: Sequence[str]
    ks: Sequence[int]
    rule: Rule
    confirmed_kinds: Sequence[str]  # of data, on which the card must give the rule's very bits


ARITHMETIC = (
    Arithmetic(A100, ["mma"], HALVES, [8, 16], Rule(8, 24), RECORDED_KINDS),
    Arithmetic(A100, ["mma"], TF32, [4, 8], Rule(4, 24), RECORDED_KINDS),
    Arithmetic(ADA, ["mma"], HALVES, [8, 16], Rule(8, 24), RECORDED_KINDS),
    Arithmetic(ADA, ["mma"], TF32, [4, 8], Rule(4, 24), RECORDED_KINDS),
    Arithmetic(ADA, ["mma"], FP8, [16, 32], Rule(16, 13, kept_bits=13), RECORDED_KINDS),
    Arithmetic(HOPPER, ["mma", "wgmma"], HALVES, [8, 16], Rule(16, 25), FLOAT_KINDS),
    Arithmetic(HOPPER, ["mma", "wgmma"], TF32, [4, 8], Rule(8, 25), FLOAT_KINDS),
    Arithmetic(HOPPER, ["mma"], FP8, [16, 32], Rule(16, 25, widened=True), FLOAT_KINDS),
    Arithmetic(HOPPER, ["wgmma"], FP8, [32], Rule(32, 13, kept_bits=13), FLOAT_KINDS),
    Arithmetic(HOPPER, ["mma.sp"], HALVES, [16, 32], Rule(16, 25), ()),
    Arithmetic(B200, ["mma"], HALVES, [8, 16], Rule(16, 25), RECORDED_KINDS),
    Arithmetic(B200, ["mma"], TF32, [4, 8], Rule(8, 25), RECORDED_KINDS),
    Arithmetic(B200, ["mma"], FP8, [32], Rule(16, 25, widened=True), RECORDED_KINDS),
)


def arithmetic_of(mma: Mma, card: Card) -> Arithmetic | None:
    for row in ARITHMETIC:
        if row.card == card and mma.family in row.families and mma.a in row.inputs and mma.k in row.ks:
            return row
    return None
