"""What the hardware manual says, in numpy. Nothing here imports the DSL, so nothing here shares its bugs.

The names below are public, and docs/api.md describes them. The modules behind them are not.
"""

import numpy as np

from cutecheck.oracle import fragments
from cutecheck.oracle.arithmetic import multiply_accumulate
from cutecheck.oracle.fragments import fragment_map
from cutecheck.oracle.instructions import instruction

__all__ = ["fragment_map", "instruction", "multiply_accumulate", "to_fragments"]


def to_fragments(matrix: np.ndarray, where: np.ndarray) -> np.ndarray:
    """The whole matrix as [thread, value]. Only the suite's own copies have reason to take a part."""
    if not isinstance(where, np.ndarray) or where.shape[2:] != (2,) or where.dtype.kind not in "iu":
        raise ValueError("the map must be an array [thread, value, 2] of integers, as fragment_map returns")
    covered = tuple((where.max(axis=(0, 1)) + 1).tolist())
    if np.shape(matrix) != covered:
        raise ValueError(f"the map is of a matrix of shape {covered}, not {np.shape(matrix)}; B is K x N")
    return fragments.to_fragments(matrix, where)
