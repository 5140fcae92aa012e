"""Where things lie in tensor memory, which has 128 lanes of 512 columns of 32 bits.

The manual draws most of these as figures. The formulas follow its text and CUTLASS's conventions.
"""

import numpy as np

LANE = 1 << 16  # in an address
# Of `tcgen05.ld` and `tcgen05.st`: the lanes that a warp touches, and the columns of one repeat.
ACCESS_SHAPES = {
    "16x64b": (16, 2),
    "16x128b": (16, 4),
    "16x256b": (16, 8),
    "16x32bx2": (16, 2),
    "32x32b": (32, 1),
}
REPEATS, MOST_REGISTERS = (1, 2, 4, 8, 16, 32, 64, 128), 128
# Of `tcgen05.cp`: the columns that it fills, and for each quarter of the lanes, the 32 rows that go there.
COPY_SHAPES = {
    "128x256b": (8, (0, 1, 2, 3)),
    "128x128b": (4, (0, 1, 2, 3)),
    "64x128b.warpx2::02_13": (4, (0, 1, 0, 1)),
    "64x128b.warpx2::01_23": (4, (0, 0, 1, 1)),
    "32x128b.warpx4": (4, (0, 0, 0, 0)),
}


def accumulator_addresses(ctas: int, m: int, n: int) -> tuple[np.ndarray, np.ndarray]:
    """Of one CTA's rows and of its columns. An element's address is the sum, and it has a word to itself.

    >>> rows, columns = accumulator_addresses(2, 128, 32)
    >>> divmod(int(rows[3] + columns[17]), LANE)
    (67, 1)
    """
    row, column = np.arange(m // ctas), np.arange(n)
    if (ctas, m) == (2, 128):  # the second half of N lies in the upper 64 lanes
        return row * LANE, column % (n // 2) + column // (n // 2) * 64 * LANE
    return a_lanes(ctas, m) * LANE, column


def a_lanes(ctas: int, m: int) -> np.ndarray:
    """With M = 64, each warp uses half of its lanes. A pair of CTAs with M = 128 holds its rows twice."""
    row = np.arange(64 if m == 64 else 128)
    return row % 16 + row // 16 * 32 if m == 64 else row


def access_registers(shape: str, repeat: int) -> int:
    lanes, columns = ACCESS_SHAPES[shape]
    return lanes * columns * repeat // 32


def access_map(shape: str, repeat: int) -> np.ndarray:
    """[thread, register] gives the (lane, column) that a warp loads or stores, counted from its address.

    The second half of a 16x32bx2 starts just where the first ends.

    >>> access_map("16x256b", 1)[5].tolist()
    [[1, 2], [1, 3], [9, 2], [9, 3]]
    """
    thread, register = np.indices((32, access_registers(shape, repeat)))
    group, member = thread // 4, thread % 4
    lane, column = {
        "32x32b": (thread, register),
        "16x32bx2": (thread % 16, thread // 16 * repeat + register),
        "16x64b": (group + 8 * (thread % 2), member // 2 + 2 * register),
        "16x128b": (group + 8 * (register % 2), member + 4 * (register // 2)),
        "16x256b": (group + 8 * (register // 2 % 2), 2 * member + register % 2 + 8 * (register // 4)),
    }[shape]
    return np.stack([lane, column], axis=-1)


def copied_rows(shape: str) -> np.ndarray:
    """The row of shared memory that `tcgen05.cp` puts into each lane."""
    return (32 * np.array(COPY_SHAPES[shape][1])[:, None] + np.arange(32)).ravel()


def scale_offsets(rows: int, factors: int) -> np.ndarray:
    """The byte of each [row, factor] in global or shared memory.

    128 rows of four factors make a chunk of 512 bytes, which `tcgen05.cp` takes as 32 rows of 16. The chunks
    run along K first.

    >>> int(scale_offsets(128, 8)[33, 5])
    533
    """
    row, factor = np.indices((rows, factors))
    chunk = row // 128 * -(-factors // 4) + factor // 4
    return 512 * chunk + 16 * (row % 32) + 4 * (row // 32 % 4) + factor % 4


def scale_addresses(rows: int, factors: int) -> np.ndarray:
    """Four times the address of each [row, factor], plus its byte. Every warp's lanes hold the same."""
    row, factor = np.indices((rows, factors))
    return 4 * (row % 32 * LANE + row // 32 + factor // 4 * (rows // 32)) + factor % 4
