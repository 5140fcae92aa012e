"""Layouts as C++ CuTe prints them."""

import ast
from typing import Any

import numpy as np


def spelled_table(spelling: str) -> np.ndarray:
    """The layout as a function, with an axis for each mode.

    >>> spelled_table("((2,2),2):((1,4),2)").tolist()
    [[0, 2], [1, 3], [4, 6], [5, 7]]
    """
    shape, stride = map(ast.literal_eval, spelling.split(":"))
    return sum(np.ix_(*map(_offsets, shape, stride)), np.array(0))


def _offsets(shape: Any, stride: Any) -> np.ndarray:
    if isinstance(shape, int):
        return np.arange(shape) * stride
    return sum(np.ix_(*map(_offsets, shape, stride)), np.array(0)).ravel(order="F")
