"""sm_120's block-scaled `mma.sync`. Its fragments are those of `mma.sync`, with 4 or 8 bits to an input."""

from typing import NamedTuple

import numpy as np

from cutecheck.oracle.families.tcgen05 import KINDS, usual_k
from cutecheck.oracle.families.warp import WARP_MMA


class ScaledForm(NamedTuple):
    kind: str  # as of tcgen05
    a: str
    b: str
    scale: str
    block: int

    @property
    def k(self) -> int:
        return usual_k(self.kind, sparse=False)

    @property
    def opcode(self) -> str:
        scaling = f"kind::{self.kind}.block_scale.scale_vec::{self.k // self.block}X"
        return f"mma.sync.aligned.{scaling}.m16n8k{self.k}.row.col.f32.{self.a}.{self.b}.f32.{self.scale}"

    def fragment_map(self, operand: str) -> np.ndarray:
        thread, value = np.indices((32, {"A": self.k // 2, "B": self.k // 4, "C": 4}[operand]))
        return np.stack(WARP_MMA.fragments[operand](thread, value, KINDS[self.kind].bits), axis=-1)


def scale_rows(operand: str) -> np.ndarray:
    """The row of A, or the column of B, whose scale factors each lane holds.

    Of four lanes, the instruction reads A's from a pair and B's from one, so the others may repeat them.
    """
    lane = np.arange(32)
    return lane // 4 + (8 * (lane % 2) if operand == "A" else 0)
