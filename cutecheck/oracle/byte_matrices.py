"""Blackwell's `ldmatrix` and `stmatrix` of 8-bit values. A row in shared memory is 16 bytes."""

import numpy as np

# Each shape's direction, whether it transposes, its rows in shared memory, and how many it moves at once.
BYTE_SHAPES = {
    "m8n16": ("ld", False, 8, (1, 2, 4)),
    "m16n16": ("ld", True, 16, (1, 2)),
    "m16n8": ("st", True, 8, (1, 2, 4)),
}
SOURCE_TYPES = {4: "b8x16.b4x16_p64", 6: "b8x16.b6x16_p32", None: "b8"}


def byte_matrix_opcode(shape: str, matrices: int, unpacked_bits: int | None) -> str:
    direction, transposes, *_ = BYTE_SHAPES[shape]
    types = SOURCE_TYPES[unpacked_bits]
    return f"{direction}matrix.sync.aligned.{shape}.x{matrices}{'.trans' * transposes}.shared.{types}"


def byte_matrix_map(shape: str, matrices: int) -> np.ndarray:
    """[lane, value] gives (row, column), with the matrices one below another. Lane r addresses row r.

    >>> byte_matrix_map("m16n8", 1)[5].tolist()
    [[2, 1], [3, 1], [2, 9], [3, 9]]
    """
    rows = BYTE_SHAPES[shape][2]
    lane, value = np.indices((32, matrices * rows // 2))
    matrix, within = np.divmod(value, rows // 2)
    row, column = lane // 4, 4 * (lane % 4) + within
    if shape != "m8n16":
        run = rows // 4  # a lane holds that many rows of one column, and then of the column 8 on
        row, column = run * (lane % 4) + within % run, lane // 4 + 8 * (within // run)
    return np.stack([rows * matrix + row, column], axis=-1)
