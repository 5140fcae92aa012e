"""How `tcgen05` reads a tile from shared memory: its swizzles, and the steps that its descriptor holds."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cutecheck.oracle.families.tcgen05 import Form

# The bytes of an atom's line, and the swizzle as CuTe spells it. The last moves pieces of 32 bytes.
SWIZZLE_MODES = {
    "none": (16, "S<0,4,3>"),
    "32B": (32, "S<1,4,3>"),
    "64B": (64, "S<2,4,3>"),
    "128B": (128, "S<3,4,3>"),
    "128B_32B": (128, "S<2,5,2>"),
}


def legal_swizzles(major: str, bits: int) -> list[str]:
    return ["128B_32B"] if (major, bits) == ("mn", 32) else ["none", "32B", "64B", "128B"]


@dataclass(frozen=True)
class Tile:
    """M or N by K, in strips one line wide. Two 4-bit inputs count as one element of a byte."""

    rows: int
    k: int
    size: int  # of an element, in bytes
    major: str
    swizzle: str

    @property
    def line(self) -> int:
        return SWIZZLE_MODES[self.swizzle][0]

    @cached_property
    def offsets(self) -> np.ndarray:
        """In bytes, before the swizzle."""
        row, depth = np.ogrid[: self.rows, : self.k]
        across, along, lines = (row, depth, self.rows) if self.major == "k" else (depth, row, self.k)
        return (across + along * self.size // self.line * lines) * self.line + along * self.size % self.line

    def steps(self, k: int) -> dict[str, int]:
        """LBO and SBO, for an instruction that takes `k` elements of each row, where it uses them.

        >>> Tile(64, 64, 2, "k", "128B").steps(16)
        {'SBO': 1024}
        """
        along_line, lines = self.line // self.size, 4 if self.swizzle == "128B_32B" else 8
        atom_rows, atom_k = (lines, along_line) if self.major == "k" else (along_line, lines)
        by_rows, by_k = ("LBO", "SBO") if self.major == "mn" and self.swizzle != "none" else ("SBO", "LBO")
        steps = {by_rows: int(self.offsets[atom_rows, 0])} if self.rows > atom_rows else {}
        return steps | ({by_k: int(self.offsets[0, atom_k])} if k > atom_k else {})


def operand_tile(form: Form, operand: str, blocks: int, swizzle: str) -> Tile:
    """One CTA's A or B, for that many instructions along K."""
    size = max(1, form.bits // 8)
    k = blocks * form.stored_k(operand) * form.bits // 8 // size
    return Tile(form.rows(operand), k, size, form.majors[operand == "B"], swizzle)
