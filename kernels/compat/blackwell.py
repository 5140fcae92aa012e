"""The differences between releases that Blackwell's kernels meet."""

from typing import Any

import cutlass
import cutlass.cute as cute
from cutlass.cute.nvgpu import tcgen05
from cutlass.utils import blackwell_helpers

from kernels.compat.common import element_type

NARROW_TYPES = {
    "e2m1": "Float4E2M1FN",
    "e2m3": "Float6E2M3FN",
    "e3m2": "Float6E3M2FN",
    "ue8m0": "Float8E8M0FNU",
    "ue4m3": "Float8E4M3FN",
}


def blackwell_type(name: str) -> Any:
    return getattr(cutlass, NARROW_TYPES[name]) if name in NARROW_TYPES else element_type(name)


def tcgen05_major(name: str) -> Any:
    """`k` or `mn`. Before 4.5, `tcgen05` had an enum of its own."""
    return (cute.nvgpu if hasattr(cute.nvgpu, "OperandMajorMode") else tcgen05).OperandMajorMode[name.upper()]


def address_space(name: str) -> Any:
    """The enum moved to `cutlass` in 4.6."""
    return (cutlass if hasattr(cutlass, "AddressSpace") else cute).AddressSpace[name]


def input_arguments(a: Any, b: Any) -> tuple[Any, ...]:
    """Before 4.5, the helpers that choose an MMA took one type for A and B."""
    return (a, b) if hasattr(tcgen05, "MmaF8F6F4Op") else (a,)


def tensor_layout(major: str) -> Any:
    """`m` or `n`."""
    return blackwell_helpers.LayoutEnum["COL_MAJOR" if major == "m" else "ROW_MAJOR"]


def tmem_allocator() -> Any:
    """The class moved to `cutlass.memory` in 4.8."""
    return getattr(cutlass, "memory", cutlass.utils).TmemAllocator
