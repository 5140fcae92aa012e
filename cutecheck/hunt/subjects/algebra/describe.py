"""A case of the algebra in plain values: for the ledger's rules, and to tell findings apart."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from cutecheck.cases.algebra.operations import AlgebraCase
from cutecheck.hunt.findings import Outcome
from cutecheck.oracle.algebra import MOST_POINTS, Layout, RunTime, leaves, swizzle, table


def facts(case: AlgebraCase, outcome: Outcome) -> dict[str, Any]:
    layout, *tilers = map(_plain, _layouts(case))
    right = [None if np.isnan(value) else int(value) for value in case.definition.values.tolist()]
    return {"layout": layout, "tilers": tilers, "right": right, "result": _result(outcome.answer)}


def traits(case: AlgebraCase) -> Iterator[str]:
    yield case.operation
    for layout in _layouts(case):
        found = {
            "swizzled": layout.swizzle,
            "tensor": layout.start is not None,
            "stride 0": any(extent > 1 and not stride for extent, stride in layout.flat),
            "run-time extent": any(isinstance(x, RunTime) for x in leaves(layout.shape)),
            "64 bits": any(getattr(x, "width", 0) == 64 for x in leaves(layout.stride)),
        }
        yield from (trait for trait, is_there in found.items() if is_there)


def _layouts(case: AlgebraCase) -> list[Layout]:
    """The one that is operated on comes first."""
    return [leaf for leaf in leaves(case.arguments) if isinstance(leaf, Layout)]


def _plain(layout: Layout) -> dict[str, Any]:
    modes = [[_leaf(*leaf) for leaf in mode.flat] for mode in layout.modes]
    return {
        "modes": modes,
        "leaves": [leaf for mode in modes for leaf in mode],
        "swizzle": layout.swizzle,
        "offset": int(layout.offset),
        "is_tensor": layout.start is not None,
    }


def _leaf(extent: int, stride: int) -> dict[str, Any]:
    numbers = {"extent": extent, "stride": stride}
    hidden = [name for name, number in numbers.items() if isinstance(number, RunTime)]
    return {"extent": int(extent), "stride": int(stride), "run_time": hidden}


def _result(answer: Any) -> dict[str, Any] | None:
    if answer is None:
        return None
    start, fields, offset, shape, stride, *_ = answer
    layout = Layout(shape, stride)
    is_sane = layout.flat and min(leaves(shape)) > 0 and layout.size <= MOST_POINTS
    values = swizzle(offset + table(layout), *fields) + start if is_sane else np.array([])
    return _plain(Layout(shape, stride, fields, offset)) | {"values": values.tolist()}
