"""Subtle faults for the hunt to find. A test copies this file to a `sitecustomize.py` on PYTHONPATH.

PLANTED names the operations to spoil, or is `all`. Each is spoiled for a small part of its inputs alone.
With a `!` before its name, an operation refuses every input.
"""

import os
import sys
from importlib.machinery import PathFinder

ON_LAYOUTS = ["composition", "complement", "coalesce", "right_inverse", "left_inverse", "slice_", "dice"]
ON_LAYOUTS += [
    f"{style}_{what}" for style in ("logical", "zipped", "tiled", "flat") for what in ("divide", "product")
]
ON_LAYOUTS += ["blocked_product", "raked_product", "local_tile"]


def leaves(nested):
    return [leaf for part in nested for leaf in leaves(part)] if isinstance(nested, tuple) else [nested]


def shaped_like(nested, numbers):
    return (
        tuple(shaped_like(part, numbers) for part in nested) if isinstance(nested, tuple) else next(numbers)
    )


def one_stride_off(cute, usual, *arguments, **named):
    """Only in a static result of three modes or more, the last of which has an odd extent."""
    result = usual(*arguments, **named)
    layout = result.layout if isinstance(result, cute.Tensor) else result
    if not isinstance(layout, cute.Layout) or not cute.is_static(layout) or '"x' in str(layout.type):
        return result
    extents, strides = leaves(layout.shape), leaves(layout.stride)
    if len(extents) < 3 or extents[-1] not in (3, 5, 7):
        return result
    strides[-1] += 1
    spoiled = cute.make_layout(layout.shape, stride=shaped_like(layout.stride, iter(strides)))
    return cute.make_tensor(result.iterator, spoiled) if isinstance(result, cute.Tensor) else spoiled


def offset_lost(cute, usual, coordinate, layout):
    part, offset = usual(coordinate, layout)
    return part, (0 if isinstance(layout, cute.Layout) and cute.depth(layout) > 2 else offset)


def run_time_index_off(cute, usual, coordinate, layout, **named):
    index = usual(coordinate, layout, **named)
    return index if isinstance(index, int) else index + index // 64


def short_shift(cute, usual, bits, base, shift):
    return usual(bits, base, shift - (bits == 2 and base == 1 and shift > 2))


def warp_order_lost(cute, usual, op, atoms, permutation):
    return usual(op, atoms.shape if atoms.shape[0] == 3 else atoms, permutation)


def late_threads_traded(cute, usual, self, *arguments):
    """Of a partition."""
    thread = self.thr_idx
    return usual(self.get_slice(thread ^ 1) if 96 <= thread < 128 <= self.size else self, *arguments)


def threads_in_order(cute, usual, atom, threads, values):
    return usual(atom, cute.make_layout(threads.shape) if cute.size(values) > 4 else threads, values)


def values_in_order(cute, usual, atom, layout, tile):
    threads, values = layout.stride
    if isinstance(values, tuple) and layout.shape[1][-1] == layout.shape[1][-2] and len(values) > 2:
        values = (*values[:-2], values[-1], values[-2])
    return usual(atom, cute.make_layout(layout.shape, stride=(threads, values)), tile)


def permutation_lost(cute, usual, atom, mma):
    tile = tuple(mma.get_tile_size(axis) for axis in range(3))
    warps = cute.select(mma.thr_layout_vmnk, [1, 2, 3])
    warps = cute.make_layout(warps.shape, stride=tuple(stride // 32 for stride in warps.stride))
    return usual(atom, cute.make_tiled_mma(mma.op, warps, tile))


def other_side(cute, usual, atom, copy):
    tables = {"S": copy.layout_dst_tv_tiled, "D": copy.layout_src_tv_tiled}
    return cute.make_tiled_copy(atom, tables[usual.__name__[-1]], copy.tiler_mn)


def not_retiled(cute, usual, self, share):
    return share if self.size > 64 else usual(self, share)


def one_element_further(cute, usual, coordinate, tensor):
    moved = usual(coordinate, tensor)
    return (
        cute.make_tensor(moved.iterator + 1, moved.layout)
        if isinstance(moved.iterator, cute.Pointer)
        else moved
    )


def refuses(cute, usual, *arguments, **named):
    raise ValueError("not today")


FAULTS = {
    **dict.fromkeys(ON_LAYOUTS, one_stride_off),
    "slice_and_offset": offset_lost,
    "crd2idx": run_time_index_off,
    "domain_offset": one_element_further,
    "make_swizzle": short_shift,
    "make_tiled_mma": warp_order_lost,
    **{f"ThrMma.partition_{name}": late_threads_traded for name in "ABC"},
    **{f"ThrCopy.partition_{name}": late_threads_traded for name in "SD"},
    "make_tiled_copy_tv": threads_in_order,
    "make_tiled_copy": values_in_order,
    **{f"make_tiled_copy_{name}": permutation_lost for name in "ABC"},
    **{f"make_tiled_copy_{name}": other_side for name in "SD"},
    "TiledCopy.retile": not_retiled,
}


def plant(cute, name):
    fault = refuses if name.startswith("!") else FAULTS[name]
    *owner, attribute = name.lstrip("!").split(".")
    home = getattr(cute, owner[0]) if owner else cute
    usual = getattr(home, attribute)
    setattr(home, attribute, lambda *arguments, **named: fault(cute, usual, *arguments, **named))


class AfterTheImport:
    def find_spec(self, name, path, target=None):
        spec = PathFinder.find_spec(name, path) if name == "cutlass.cute" else None
        if spec:
            execute, wanted = spec.loader.exec_module, os.environ["PLANTED"]
            names = FAULTS if wanted == "all" else wanted.split(",")
            spec.loader.exec_module = lambda cute: (execute(cute), [plant(cute, name) for name in names])
        return spec


if __name__ == "sitecustomize":
    sys.meta_path.insert(0, AfterTheImport())
