"""`tcgen05.mma`, which one thread issues on shared and tensor memory, for its CTA or for a pair.

It has no fragments in registers, and nothing is known of its rounding, so `instruction()` does not offer it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cutecheck.oracle.families.family import FP8, INT8
from cutecheck.oracle.families.warpgroup import EVERY_N, INTEGER_N

SMALL_FLOATS = (*FP8, "e2m3", "e3m2", "e2m1")
WIDE_K = 96


@dataclass(frozen=True)
class Kind:
    bits: int  # that an input takes in memory, with its padding
    inputs: Sequence[str]
    accumulators: Sequence[str]
    scales: Sequence[tuple[str, int]] = ()  # a scale factor's type, and how many inputs share one
    needs: str = "sm_100f"


KINDS = {
    "f16": Kind(16, ("f16", "bf16"), ("f16", "f32")),
    "tf32": Kind(32, ("tf32",), ("f32",)),
    "f8f6f4": Kind(8, SMALL_FLOATS, ("f16", "f32")),
    "i8": Kind(8, INT8, ("s32",), needs="sm_100a"),
    "mxf8f6f4": Kind(8, SMALL_FLOATS, ("f32",), [("ue8m0", 32)]),
    "mxf4": Kind(4, ("e2m1",), ("f32",), [("ue8m0", 32)]),
    "mxf4nvf4": Kind(4, ("e2m1",), ("f32",), [("ue8m0", 16), ("ue4m3", 16), ("ue8m0", 32)]),
}


class Form(NamedTuple):
    """M and N are those of both CTAs together, and K counts a sparse A's zeros."""

    kind: str
    ctas: int
    m: int
    n: int
    k: int
    a: str
    b: str
    accumulator: str
    a_from: str = "smem"  # or "tmem"
    majors: tuple[str, str] = ("k", "k")
    sparse: bool = False
    scale: str = ""
    block: int = 0

    @property
    def bits(self) -> int:
        return KINDS[self.kind].bits

    @property
    def types(self) -> str:
        return ".".join(filter(None, [self.accumulator, self.a, self.b, self.scale]))

    @property
    def opcode(self) -> str:
        scaling = f".block_scale.block{self.block}" if self.scale else ""
        return f"tcgen05.mma{'.sp' * self.sparse}.cta_group::{self.ctas}.kind::{self.kind}{scaling}"

    @property
    def needs(self) -> str:
        return "sm_103a" if self.k == WIDE_K else KINDS[self.kind].needs

    def rows(self, operand: str) -> int:
        """Of A, or of B as N x K, in one CTA."""
        return (self.m if operand == "A" else self.n) // self.ctas

    def stored_k(self, operand: str) -> int:
        return self.k // 2 if self.sparse and operand == "A" else self.k


def usual_k(kind: str, sparse: bool) -> int:
    """A row of A is 32 bytes."""
    return 256 // KINDS[kind].bits * (2 if sparse else 1)


def legal_ms(kind: str, ctas: int, sparse: bool) -> tuple[int, ...]:
    if KINDS[kind].scales and (ctas == 1 or sparse):
        return (128 * ctas,)
    return 64 * ctas, 128 * ctas


def legal_ns(form: Form) -> Sequence[int]:
    if (form.bits == 8 and form.majors[1] == "mn") or (form.kind == "i8" and form.ctas == 2):
        return range(16 * form.ctas, 257, 16 * form.ctas)
    return INTEGER_N if form.kind == "i8" else EVERY_N[form.ctas - 1 :: form.ctas]


def ns_in_words(form: Form) -> str:
    ns = legal_ns(form)
    step = ns[-1] - ns[-2]
    return f"{'8, 24 or ' * (ns[0] < step)}a multiple of {step} up to 256"


def broken_rule(form: Form) -> str:
    """Nothing if the manual allows the form.

    >>> broken_rule(Form("i8", 1, 128, 40, 32, "s8", "s8", "s32"))
    'N must be 8, 24 or a multiple of 16 up to 256, not 40'
    """
    kind, k = KINDS[form.kind], usual_k(form.kind, form.sparse)
    choices: list[tuple[str, object, Sequence[object]]] = [
        ("A", form.a, kind.inputs),
        ("B", form.b, kind.inputs),
        ("D", form.accumulator, ["f32"] if "bf16" in (form.a, form.b) else kind.accumulators),
        ("the scale factors", (form.scale, form.block), kind.scales or [("", 0)]),
        ("M", form.m, legal_ms(form.kind, form.ctas, form.sparse)),
        ("K", form.k, [k, WIDE_K] if k == 64 and form.bits == 4 else [k]),
        ("A's major mode", form.majors[0], ["k"] if form.a_from == "tmem" or form.bits == 4 else ["k", "mn"]),
        ("B's major mode", form.majors[1], ["k"] if form.bits == 4 else ["k", "mn"]),
    ]
    for subject, value, allowed in choices:
        if value not in allowed:
            return f"{subject} must be {' or '.join(map(str, allowed))}, not {value}"
    return "" if form.n in legal_ns(form) else f"N must be {ns_in_words(form)}, not {form.n}"


def is_a_packing_open(form: Form) -> bool:
    """Whether the manual leaves unsaid how this A lies in tensor memory."""
    is_scaled_half = bool(form.scale) and (form.ctas, form.m) == (2, 128)
    is_unscaled_fp4 = (form.kind, form.a) == ("f8f6f4", "e2m1")
    return form.a_from == "tmem" and (form.sparse or is_scaled_half or is_unscaled_fp4)


def is_datapath_open(form: Form) -> bool:
    """Whether the manual gives the accumulator's place in tensor memory only as a figure (its layout C)."""
    return form.sparse and (form.ctas, form.m) == (2, 128)
