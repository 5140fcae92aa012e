"""WGMMA's operation and its shared-memory tiles, from plain values."""

from typing import Any

import cutlass.cute as cute
from cutlass.cute.nvgpu import warpgroup

from kernels.compat.common import element_type, major_mode


def wgmma_op(types: tuple[str, str, str], n: int, a_from: str, majors: tuple[str, str]) -> Any:
    """`types` are those of A, B and the accumulator; `a_from` is `smem` or `rmem`."""
    a, b, accumulator = map(element_type, types)
    rest = ((64, n, 256 // a.width), warpgroup.OperandSource[a_from.upper()], *map(major_mode, majors))
    if a.width == 16:
        return warpgroup.MmaF16BF16Op(a, accumulator, *rest)
    return (warpgroup.MmaI8Op if types[2] == "s32" else warpgroup.MmaF8Op)(a, b, accumulator, *rest)


def swizzled_tile(dtype: str, major: str, swizzle: int, shape: tuple[int, ...]) -> Any:
    """A tile of (M or N, K, ...) under a swizzle of that many bytes; 0 is none."""
    kind = warpgroup.SmemLayoutAtomKind[f"{major.upper()}_{f'SW{swizzle}' if swizzle else 'INTER'}"]
    atom = warpgroup.make_smem_layout_atom(kind, element_type(dtype))
    return cute.tile_to_shape(atom, shape, order=tuple(range(len(shape))))
