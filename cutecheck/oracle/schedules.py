"""Where a pipeline's state stands, and which cluster a persistent scheduler gives each tile to."""

from itertools import product

import numpy as np


def ring_states(stages: int, first_phase: int, moves: str) -> list[tuple[int, int, int]]:
    """The index, phase and count after each move. A digit moves on so far, but 0 resets the count.

    >>> ring_states(2, 1, "++0-")
    [(1, 1, 1), (0, 0, 2), (0, 0, 0), (1, 1, -1)]
    """
    position, count, states = 0, 0, []
    for move in moves:
        step = int(move) if move.isdigit() else {"+": 1, "-": -1}.get(move, 0)
        position, count = position + step, 0 if move == "0" else count + step
        states.append((position % stages, (first_phase + position // stages) % 2, count))
    return states


def cluster_order(counts: tuple[int, int, int], swizzle: int, along_m: bool) -> list[tuple[int, int, int]]:
    """Down bands that are `swizzle` clusters wide, a row of the band at a time. The last band is padded.

    >>> cluster_order((2, 2, 1), 2, along_m=True)
    [(0, 0, 0), (0, 1, 0), (1, 0, 0), (1, 1, 0)]
    """
    along, across = counts[:2] if along_m else counts[1::-1]
    steps = product(range(counts[2]), range(0, across, swizzle), range(along), range(swizzle))
    return [(i, band + j, batch) if along_m else (band + j, i, batch) for batch, band, i, j in steps]


def tile_owners(
    shape: tuple[int, int, int], cluster: tuple[int, int], swizzle: int, along_m: bool, most_clusters: int
) -> tuple[int, np.ndarray, np.ndarray]:
    """How many clusters run. And for each [L, N, M] tile, its cluster and how many that has had before."""
    counts = (-(-shape[0] // cluster[0]), -(-shape[1] // cluster[1]), shape[2])
    order = cluster_order(counts, swizzle, along_m)
    running, places = min(len(order), most_clusters), np.zeros(shape[::-1], np.int32)
    for batch, n, m in np.ndindex(places.shape):
        places[batch, n, m] = order.index((m // cluster[0], n // cluster[1], batch))
    return running, places % running, places // running
