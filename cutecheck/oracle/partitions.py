"""Which elements each thread gets from a tiled MMA of any atom, or from a tiled copy.

A share is an array [thread, value, 2] of coordinates in a matrix.
"""

from dataclasses import dataclass

import numpy as np

from cutecheck.oracle.algebra import Layout, table
from cutecheck.oracle.fragments import fragment_map, matrix_copy_map
from cutecheck.oracle.tiling import AXES, Tiling


@dataclass(frozen=True)
class AtomTiling(Tiling):
    """Its `warps` count atoms: warps, warpgroups, or the single threads of the family `fma`."""

    a_in_registers: bool = False

    def atom_share(self, operand: str) -> np.ndarray:
        if self.mma.family == "fma":
            return np.zeros((1, 1, 2), np.int64)
        if self.mma.family == "wgmma" and (operand == "B" or (operand == "A" and not self.a_in_registers)):
            # Every thread names the whole tile of shared memory.
            tile = _grid([self.atom[axis] for axis in AXES[operand]])
            return np.broadcast_to(tile, (self.mma.threads, *tile.shape))
        return fragment_map(self.mma, operand)[..., :: -1 if operand == "B" else 1]

    def coordinates(self, operand: str, problem: tuple[int, ...]) -> np.ndarray:
        axes, own = list(AXES[operand]), self.atom_share(operand)
        places = self.warp_coordinates()[:, None, axes] + _grid(self.repeats(operand, problem)) * np.take(
            self.warps, axes
        )
        plain = own[None, :, None] + (places * np.take(self.atom, axes))[:, None, :, None]
        plain = plain.reshape(len(places) * len(own), -1, 2)
        sides = [(plain[..., side], self._order(axis)) for side, axis in enumerate(axes)]
        return np.stack([x - x % len(order) + order[x % len(order)] for x, order in sides], axis=-1)


def blocks_by_thread(threads: Layout, values: Layout) -> np.ndarray:
    """Of `make_tiled_copy_tv`: `threads` numbers a tile's blocks, and `values` a block's elements."""
    block, element = (_grid([mode.size for mode in x.modes])[np.argsort(table(x))] for x in (threads, values))
    return block[:, None] * [mode.size for mode in values.modes] + element


def share_of_layout(layout: Layout, rows: int) -> np.ndarray:
    """Of `make_tiled_copy`: the layout takes (thread, value) to a column-major offset in the tile."""
    offsets = table(layout).reshape(-1, layout.modes[0].size).T
    return np.stack([offsets % rows, offsets // rows], axis=-1)


def matrix_rows(registers: np.ndarray, matrices: int, transpose: bool) -> np.ndarray:
    """The side of `ldmatrix` or `stmatrix` that is in shared memory, from the side in registers."""
    where = matrix_copy_map(matrices, transpose)
    by_instruction = registers.reshape(len(registers) // 32, 32, -1, 2 * matrices, 2).swapaxes(1, 2)
    rows = np.empty((*by_instruction.shape[:2], 8 * matrices, 8, 2), np.int64)
    rows[:, :, where[..., 0], where[..., 1]] = by_instruction
    return rows[:, :, np.arange(32) % (8 * matrices)].swapaxes(1, 2).reshape(len(registers), -1, 2)


def repeated(share: np.ndarray, tile: tuple[int, ...], counts: tuple[int, ...]) -> np.ndarray:
    """Each thread takes the same share of every tile."""
    return (share[:, None] + (_grid(list(counts)) * tile)[:, None]).reshape(len(share), -1, 2)


def _grid(extents: list[int]) -> np.ndarray:
    """Every coordinate, with the first axis fastest."""
    return np.indices(extents).T.reshape(-1, 2)
