"""`mma.sync` and `mma.sp`, which one warp issues on its registers.

In the formulas, four lanes in a row are a group, and a further warp takes the next 16 rows.
"""

from typing import TYPE_CHECKING

import numpy as np

from cutecheck.oracle.families.family import FP8, INT8, Family, Row

if TYPE_CHECKING:
    from cutecheck.oracle.instructions import Mma


def a_fragment(thread: np.ndarray, value: np.ndarray, bits: int) -> tuple[np.ndarray, np.ndarray]:
    packed = max(1, 32 // bits)
    register = value // packed
    return _top_row(thread) + 8 * (register % 2), packed * (thread % 4 + 4 * (register // 2)) + value % packed


def b_fragment(thread: np.ndarray, value: np.ndarray, bits: int) -> tuple[np.ndarray, np.ndarray]:
    packed = max(1, 32 // bits)
    return packed * (thread % 4 + 4 * (value // packed)) + value % packed, thread // 4


def c_fragment(thread: np.ndarray, value: np.ndarray, bits: int) -> tuple[np.ndarray, np.ndarray]:
    return _top_row(thread) + 8 * (value // 2 % 2), 8 * (value // 4) + 2 * (thread % 4) + value % 2


def _top_row(thread: np.ndarray) -> np.ndarray:
    return 16 * (thread // 32) + thread % 32 // 4


def _opcode(mma: "Mma") -> str:
    return f"{mma.family}.sync.aligned.{mma.shape}.row.col.{mma.types}.{mma.accumulator}"


WARP_MMA = Family(
    name="mma",
    table=(
        Row(16, [8], [8, 16], ["f16"], ["f16", "f32"], "sm_80"),
        Row(16, [8], [8, 16], ["bf16"], ["f32"], "sm_80"),
        Row(16, [8], [4, 8], ["tf32"], ["f32"], "sm_80"),
        Row(16, [8], [16, 32], FP8, ["f16", "f32"], "sm_89"),
        Row(16, [8], [16, 32], INT8, ["s32"], "sm_80", in_dsl=False),
        Row(8, [8], [4], ["f64"], ["f64"], "sm_80", in_dsl=False),
        Row(16, [8], [4, 8, 16], ["f64"], ["f64"], "sm_90", in_dsl=False),
    ),
    threads=32,
    opcode=_opcode,
    fragments={"A": a_fragment, "B": b_fragment, "C": c_fragment},
    watched=r"mma\.",
)
SPARSE_WARP_MMA = Family(
    name="mma.sp",
    table=(
        Row(16, [8], [16, 32], ["f16"], ["f16", "f32"], "sm_80"),
        Row(16, [8], [16, 32], ["bf16"], ["f32"], "sm_80"),
    ),
    threads=32,
    opcode=_opcode,
    fragments={"C": c_fragment},
    watched=r"mma\.sp",
)
