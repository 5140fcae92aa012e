"""The cells that can't be tried on the host, or in an older release."""

import itertools
import re

from cutecheck.cases.arithmetic.cells import Cell


def fits_host(cell: Cell) -> bool:
    """Few CPUs narrow a Float64 to 16 bits, and the DSL lacks the routine. Int8 vectors get inline PTX."""
    first = cell.arguments[0]
    steps = list(itertools.pairwise([first.dtype, *re.findall(r"(?:to\(|^)(\w+\d)\b", cell.source)]))
    if first.form == "run-time" and any(a == "Float64" and b.endswith("Float16") for a, b in steps):
        return False
    if first.shape and ("Int8", "BFloat16") in steps:
        return False
    types = {x.dtype for x in cell.arguments}
    return not ("BFloat16" in types and any(x.dtype == "Int8" and x.shape for x in cell.arguments))


def is_in_release(cell: Cell) -> bool:
    return True
