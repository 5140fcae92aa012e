"""Which thread and value holds each element of a matrix, by the PTX manual's formulas.

A fragment map is an array [thread, value, 2] of (row, column). Values run through a thread's registers in
order, low bits first. A is M x K, B is K x N, and C is M x N.
"""

import numpy as np

from cutecheck.oracle.families import FAMILIES
from cutecheck.oracle.instructions import Mma


def require_mma(mma: object) -> None:
    if not isinstance(mma, Mma):
        raise ValueError(f"the MMA must be what instruction(name) returns, not {mma!r}")


def fragment_map(mma: Mma, operand: str) -> np.ndarray:
    """For WGMMA, A's is that of its register form, and B has none.

    >>> from cutecheck.oracle.instructions import instruction
    >>> fragment_map(instruction("mma.m16n8k16.f32.f16.f16"), "C")[5].tolist()
    [[1, 2], [1, 3], [9, 2], [9, 3]]
    """
    require_mma(mma)
    formulas = FAMILIES[mma.family].fragments
    if operand not in formulas:
        raise ValueError(f"{mma.name} has no fragment map for {operand!r}")
    rows, columns = {"A": (mma.m, mma.k), "B": (mma.k, mma.n), "C": (mma.m, mma.n)}[operand]
    thread, value = np.indices((mma.threads, rows * columns // mma.threads))
    return _pairs(*formulas[operand](thread, value, mma.input_bits))


def matrix_copy_map(matrices: int, transpose: bool) -> np.ndarray:
    """Of `ldmatrix` and `stmatrix`, with the 8 x 8 matrices one below another. Lane r addresses row r."""
    lane, i = np.indices((32, 2 * matrices))
    across, along = lane // 4, 2 * (lane % 4) + i % 2
    row, column = (along, across) if transpose else (across, along)
    return _pairs(8 * (i // 2) + row, column)


def to_fragments(matrix: np.ndarray, where: np.ndarray) -> np.ndarray:
    return matrix[where[..., 0], where[..., 1]]


def column_major(where: np.ndarray, rows: int) -> np.ndarray:
    """The offsets by which CuTe's (thread, value) layouts name the elements of a tile."""
    return where[..., 0] + rows * where[..., 1]


def _pairs(row: np.ndarray, column: np.ndarray) -> np.ndarray:
    return np.stack([row, column], axis=-1)
