"""How a tiled MMA shares a problem among its warps."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cutecheck.oracle.fragments import fragment_map
from cutecheck.oracle.instructions import Mma

AXES = {"A": (0, 2), "B": (1, 2), "C": (0, 1)}  # of M, N and K. As in CuTe, B is N x K here.


@dataclass(frozen=True)
class Tiling:
    mma: Mma
    warps: tuple[int, int, int]
    warp_strides: tuple[int, int, int]
    permutation: tuple[Any, Any, Any] = (None, None, None)  # None, an extent, or a (shape, stride)

    @property
    def atom(self) -> tuple[int, int, int]:
        return self.mma.m, self.mma.n, self.mma.k

    @property
    def tile(self) -> tuple[int, ...]:
        return tuple(len(self._order(axis)) for axis in range(3))

    def warp_coordinates(self) -> np.ndarray:
        """[warp, 3]: the place of each warp along M, N and K."""
        places = np.indices(self.warps).reshape(3, -1).T
        return places[np.argsort(places @ self.warp_strides)]

    def repeats(self, operand: str, problem: tuple[int, ...]) -> list[int]:
        return [problem[axis] // (self.atom[axis] * self.warps[axis]) for axis in AXES[operand]]

    def coordinates(self, operand: str, problem: tuple[int, ...]) -> np.ndarray:
        """[thread, value, 2]. Values run through the atom's, then the repeats of each axis in turn."""
        own = fragment_map(self.mma, operand)[..., :: -1 if operand == "B" else 1]
        first, second = self.repeats(operand, problem)
        warps = self.warp_coordinates()
        warp, lane, *repeat, value = np.indices((len(warps), 32, second, first, own.shape[1]))
        sides = []
        for side, axis in enumerate(AXES[operand]):
            moved = self.atom[axis] * (warps[warp, axis] + self.warps[axis] * repeat[1 - side])
            order, plain = self._order(axis), own[lane, value, side] + moved
            sides.append(plain // len(order) * len(order) + order[plain % len(order)])
        return np.stack(sides, axis=-1).reshape(32 * len(warps), -1, 2)

    def partial_products(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """[thread, value] of A x B^T. Warps that differ along K each hold the sum over their share."""
        problem = (len(a), len(b), a.shape[1])
        by_warp = [np.split(self.coordinates(name, problem), len(self.warp_coordinates())) for name in "AC"]
        sums = []
        for in_a, in_c in zip(*by_warp, strict=True):
            share = np.unique(in_a[..., 1])
            product = a[:, share].astype(np.float64) @ b[:, share].astype(np.float64).T + 0.0
            sums.append(product[in_c[..., 0], in_c[..., 1]])
        return np.concatenate(sums)

    def _order(self, axis: int) -> np.ndarray:
        """Where each index of one tile goes."""
        mode = self.permutation[axis] or self.atom[axis] * self.warps[axis]
        if isinstance(mode, int):
            return np.arange(mode)
        shape, stride = (np.atleast_1d(part) for part in mode)
        return stride @ np.unravel_index(np.arange(shape.prod()), tuple(shape), order="F")
