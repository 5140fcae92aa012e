"""WGMMA, which four warps issue together. Each holds 16 rows of A and of C as `mma.sync` would."""

from itertools import product
from typing import TYPE_CHECKING

from cutecheck.oracle.families.family import FP8, INT8, Family, Row
from cutecheck.oracle.families.warp import a_fragment, c_fragment

if TYPE_CHECKING:
    from cutecheck.oracle.instructions import Mma

EVERY_N, INTEGER_N = range(8, 257, 8), (8, 16, 24, *range(32, 257, 16))


def operand_forms(mma: "Mma") -> list[tuple[str, tuple[str, str]]]:
    """Where A may be, and the major modes of A and B. Only 16-bit shared memory transposes."""
    majors = ("k", "mn") if mma.input_bits == 16 else ("k",)
    shared = [("smem", (a, b)) for a, b in product(majors, majors)]
    return shared + [("rmem", ("k", b)) for b in majors]


def _opcode(mma: "Mma") -> str:
    saturation = ".satfinite" if mma.accumulator == "s32" else ""
    return f"wgmma.mma_async.sync.aligned.{mma.shape}{saturation}.{mma.types}"


WARPGROUP_MMA = Family(
    name="wgmma",
    table=(
        Row(64, EVERY_N, [16], ["f16"], ["f16", "f32"], "sm_90a"),
        Row(64, EVERY_N, [16], ["bf16"], ["f32"], "sm_90a"),
        Row(64, EVERY_N, [8], ["tf32"], ["f32"], "sm_90a", in_dsl=False),
        Row(64, EVERY_N, [32], FP8, ["f16", "f32"], "sm_90a"),
        Row(64, INTEGER_N, [32], INT8, ["s32"], "sm_90a"),
    ),
    threads=128,
    opcode=_opcode,
    fragments={"A": a_fragment, "C": c_fragment},
    watched=r"wgmma\.",
    dsl_mixes_inputs=True,
    saturates=True,
)
