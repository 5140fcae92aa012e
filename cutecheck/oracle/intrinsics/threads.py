"""A launch, and what each of its threads can see: its special registers, its inputs and its warp."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

Extents = tuple[int, int, int]
WARP = 32


@dataclass(frozen=True)
class Launch:
    grid: Extents = (4, 1, 1)
    block: Extents = (64, 1, 1)
    cluster: Extents | None = None

    @property
    def threads(self) -> int:
        return math.prod(self.grid) * math.prod(self.block)

    def special_registers(self, thread: int) -> dict[str, int]:
        """Threads count through a block, and blocks through the grid, with x fastest."""
        block, within = divmod(thread, math.prod(self.block))
        place, cluster = _coordinates(block, self.grid), self.cluster or (1, 1, 1)
        inner = [x % size for x, size in zip(place, cluster, strict=True)]
        vectors = {
            "tid": _coordinates(within, self.block),
            "ntid": self.block,
            "ctaid": place,
            "nctaid": self.grid,
            "clusterid": [x // size for x, size in zip(place, cluster, strict=True)],
            "nclusterid": [x // size for x, size in zip(self.grid, cluster, strict=True)],
            "cluster_ctaid": inner,
            "cluster_nctaid": cluster,
        }
        return {
            **{
                f"%{name}.{axis}": x[index] for name, x in vectors.items() for index, axis in enumerate("xyz")
            },
            "%cluster_ctarank": inner[0] + cluster[0] * (inner[1] + cluster[1] * inner[2]),
            "%cluster_nctarank": math.prod(cluster),
            "%laneid": within % WARP,
        }


@dataclass(frozen=True)
class Thread:
    index: int  # in the grid
    launch: Launch
    all_inputs: Sequence[Sequence[Any]]  # by thread: the call's inputs, and then the elements of its cell

    @property
    def inputs(self) -> Sequence[Any]:
        return self.all_inputs[self.index]

    @property
    def lane(self) -> int:
        return self.index % WARP

    def across_warp(self, position: int = 0) -> list[Any]:
        """One input of every lane."""
        first = self.index - self.lane
        return [inputs[position] for inputs in self.all_inputs[first : first + WARP]]

    def partner(self, bit: int) -> Sequence[Any]:
        """The inputs of the thread whose index differs in that bit."""
        return self.all_inputs[self.index ^ bit]

    def alone_with(self, inputs: Sequence[Any]) -> "Thread":
        return Thread(0, self.launch, [inputs])

    def register(self, name: str) -> int:
        return self.launch.special_registers(self.index)[name]


def shuffle_source(kind: str, lane: int, offset: int, mask_and_clamp: int) -> int:
    """The lane that `shfl.sync` reads. One whose source is out of range reads itself.

    >>> [shuffle_source("down", lane, 2, 0x181F) for lane in (5, 6, 8)]
    [7, 6, 10]
    """
    offset, clamp, segment = offset & 31, mask_and_clamp & 31, mask_and_clamp >> 8 & 31
    first = lane & segment
    limit = first | clamp & ~segment
    source = {
        "up": lane - offset,
        "down": lane + offset,
        "bfly": lane ^ offset,
        "idx": first | offset & ~segment,
    }
    in_range = source[kind] >= limit if kind == "up" else source[kind] <= limit
    return source[kind] if in_range else lane


def _coordinates(index: int, extents: Extents) -> list[int]:
    return [index % extents[0], index // extents[0] % extents[1], index // (extents[0] * extents[1])]
