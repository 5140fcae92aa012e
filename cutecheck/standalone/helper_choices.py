"""What the helpers of `cutlass.utils` choose for a tile, a type or a card."""

import re
from typing import Any

import cutlass
import cutlass.cute as cute
from cutlass import utils
from cutlass.utils import hopper_helpers

from cutecheck.standalone.layouts import tracing_for


def merged_runs(runs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The one shortest way to write a mode, as pairs of an extent and a stride.

    >>> merged_runs([(8, 64), (1, 0), (4, 512)])
    [(32, 64)]
    """
    merged: list[tuple[int, int]] = []
    for extent, stride in runs:
        if merged and stride == merged[-1][0] * merged[-1][1]:
            merged[-1] = (merged[-1][0] * extent, merged[-1][1])
        elif extent > 1:
            merged.append((extent, stride))
    return merged


def nested_runs(shape: Any, stride: Any) -> list[tuple[int, int]]:
    if isinstance(shape, int):
        return [(shape, stride)]
    return [run for mode in zip(shape, stride, strict=True) for run in nested_runs(*mode)]


def staged_layout(operand: str, major: str, dtype: str, tile: tuple[int, ...], stages: int) -> Any:
    """The swizzle's three numbers, and each mode's runs."""
    order, element = utils.LayoutEnum[major], getattr(cutlass, dtype)
    with tracing_for("sm_90a"):
        if operand == "epi":
            layout = hopper_helpers.make_smem_layout_epi(element, order, tile, stages)
        else:
            layout = getattr(hopper_helpers, f"make_smem_layout_{operand}")(order, tile, element, stages)
        modes = zip(layout.outer.shape, layout.outer.stride, strict=True)
        swizzle = [int(number) for number in re.findall(r"\d+", str(layout.inner))]
        return swizzle, [merged_runs(nested_runs(*mode)) for mode in modes]


def chosen_layout_atom(major: str, dtype: str, extent: int) -> str:
    with tracing_for("sm_90a"):
        return str(
            hopper_helpers.get_smem_layout_atom(utils.LayoutEnum[major], getattr(cutlass, dtype), extent).name
        )


def chosen_mma(types: tuple[str, ...], majors: tuple[str, ...], groups: Any, n: int, source: str) -> Any:
    """Its instruction's types, major modes and source of A. Then its whole tile, and its threads."""
    a, b, accumulator = (getattr(cutlass, name) for name in types)
    with tracing_for("sm_90a"):
        modes = [utils.LayoutEnum[major].sm90_mma_major_mode() for major in majors]
        where = cute.nvgpu.warpgroup.OperandSource[source]
        mma = hopper_helpers.make_trivial_tiled_mma(a, b, *modes, accumulator, groups, (64, n), where)
        named = [x.__name__ for x in (mma.op.a_dtype, mma.op.b_dtype, mma.op.acc_dtype)]
        named += [x.name for x in (mma.op.a_major_mode, mma.op.b_major_mode, mma.op.a_src)]
        return named, [mma.get_tile_size(mode) for mode in range(3)], mma.size


def chosen_store(major: str, dtype: str) -> Any:
    with tracing_for("sm_90a"):
        atom = hopper_helpers.sm90_get_smem_store_op(
            utils.LayoutEnum[major], getattr(cutlass, dtype), cutlass.Float32
        )
        options = [getattr(atom.op, name, None) for name in ("transpose", "num_matrices")]
        return type(atom.op).__name__, *options, atom.value_type.__name__


def chosen_epilogue_tile(tile: tuple[int, ...], dtype: str, is_cooperative: bool, override: Any) -> Any:
    with tracing_for("sm_90a"):
        element = getattr(cutlass, dtype)
        return hopper_helpers.compute_tile_shape_or_override(tile, element, is_cooperative, override)


def order_of_tensor(shape: Any, stride: Any) -> Any:
    """Its LayoutEnum, that one's two major modes, and those of its predicates that hold."""
    with tracing_for("sm_90a"):
        start = cute.make_ptr(cutlass.Float16, 0, cute.AddressSpace.gmem)
        order = utils.LayoutEnum.from_tensor(cute.make_tensor(start, cute.make_layout(shape, stride=stride)))
        held = [name for name in dir(order) if re.fullmatch("is_._major_.", name) and getattr(order, name)()]
        return order.name, order.mma_major_mode().name, order.sm90_mma_major_mode().name, held


def shared_capacity(target: str) -> int:
    return int(getattr(cutlass, "memory", utils).get_smem_capacity_in_bytes(target))


def hardware_beside_torch(cluster: int) -> Any:
    """Whether HardwareInfo has torch's count of SMs and size of L2, and a count of clusters that can be."""
    import torch

    torch.zeros(1, device="cuda")  # HardwareInfo needs a context
    card, info = torch.cuda.get_device_properties(0), utils.HardwareInfo(0)
    sms, blocks = card.multi_processor_count, cluster * info.get_max_active_clusters(cluster)
    # Its blocks take a whole SM each, and a cluster can't span two groups of SMs.
    fits = blocks == sms if cluster == 1 else sms // 2 < blocks <= sms
    return (
        info.get_device_multiprocessor_count() == sms,
        info.get_l2_cache_size_in_bytes() == card.L2_cache_size,
        fits,
    )
