"""An expected table as short source: a shape and a stride wherever it is a layout."""

import numpy as np


def table_source(table: np.ndarray) -> str:
    """An expression for its values with the first axis fastest, in terms of `layout_offsets`.

    >>> table_source(np.array([[0, 1, 2], [3, 4, 5]]))
    'layout_offsets((2, 3), (3, 1))'
    """
    flat = table.ravel(order="F")
    if whole := _as_layout(flat):
        return whole
    sides = [_as_layout(side) for side in flat.reshape(table.shape[-1], -1)]  # of a table of coordinates
    return " + ".join(sides) if all(sides) else repr(flat.tolist())


def _as_layout(values: np.ndarray) -> str:
    """Nothing if no layout gives these values."""
    shape, stride = [], []
    while len(values) > 1:
        strays = np.flatnonzero(values != values[1] * np.arange(len(values)))
        extent = int(strays[0]) if len(strays) else len(values)
        if extent < 2 or len(values) % extent:
            return ""
        rows = values.reshape(-1, extent)
        if (rows != rows[:, :1] + rows[0]).any():
            return ""
        shape.append(extent)
        stride.append(int(values[1]))
        values = rows[:, 0]
    return "" if values[0] else f"layout_offsets({tuple(shape)}, {tuple(stride)})"
