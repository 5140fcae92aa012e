"""A variant's layouts, held against the manual mode by mode, and whether the DSL refuses a variant."""

import re
from collections.abc import Callable
from typing import Any

from cutecheck.standalone.layouts import layout_offsets


def modes_fault(found: dict[str, Any], right: dict[str, Any]) -> str:
    """What is wrong, or nothing. A layout has a list for each mode, and anything else is its own value."""
    for name, expected in right.items():
        got = found[name]
        if not hasattr(got, "stride"):
            fault = "" if got == expected else f"is {got}; right is {expected}"
        elif fault := mode_fault(got.shape, got.stride, expected, ()):
            fault = f"{got} {fault}"
        if fault:
            return f"{name} {fault}"
    return ""


def mode_fault(shape: Any, stride: Any, right: list[Any], path: tuple[int, ...]) -> str:
    """`right` is the mode's offsets, or a list for each of its own modes."""
    where = f"in mode {list(path)}"
    if isinstance(right[0], list):
        if not isinstance(shape, tuple) or len(shape) != len(right):
            return f"has the shape {shape} {where}; right is {len(right)} modes"
        faults = (mode_fault(shape[i], stride[i], right[i], (*path, i)) for i in range(len(right)))
        return next(filter(None, faults), "")
    offsets = layout_offsets(shape, stride)
    if len(offsets) != len(right):
        return f"has {len(offsets)} points {where}; right is {len(right)}"
    if offsets == right:
        return ""
    index = next(index for index, offset in enumerate(offsets) if offset != right[index])
    return f"takes {index} to {offsets[index]} {where}; right is {right[index]}"


def refusal_fault(attempt: Callable[[], object], rule: str) -> str:
    """Nothing if the DSL refuses. An error such as a missing name is no refusal, and is raised."""
    try:
        attempt()
    except Exception as error:
        if not re.search("Value|Type|MLIR|Op|DSL|Compil", type(error).__name__):
            raise
        return ""
    return f"it is accepted, though {rule}"
