"""Tripwires on MMAs, copies and intrinsics."""

import re
from typing import Any

from cutecheck.run.listener.tripwires.reading import (
    Marks,
    enclosing_operations,
    is_run_time,
    is_unsigned,
    layout_of,
    maker_of,
    parsed_layout,
    static_layout_of,
    type_text,
)
from cutecheck.run.listener.tripwires.watching import ANY_HELPER, Call, Wires

WIRES = Wires()
MMA_CALLS = ("cutlass.cute:gemm", "cutlass.cute:mma_atom_call?")
MAKE_MMA = ("cutlass.cute:make_mma_atom", "cutlass.cute:make_tiled_mma")
MAKE_TMA = "cutlass.cute.nvgpu.cpasync:make_tiled_tma_atom"
ALLOCATIONS = ("cute.memref.alloca", "cute.mma.make_fragment")
DIVERGED = "only some lanes of a warp reach it"
sliced_from, of_permuted_mma = Marks(), Marks()


def _operation(atom: Any) -> Any:
    return getattr(atom, "op", atom)


def _family(atom: Any) -> str:
    """warp, warpgroup or tcgen05."""
    return type(_operation(atom)).__module__.partition(".nvgpu.")[2].partition(".")[0]


def _option(atom: Any, field: str) -> str:
    return str(getattr(getattr(_operation(atom), field, None), "name", ""))


def _allocation(tensor: Any) -> int | None:
    """Two equal slices of one tensor are different values, so each is followed back."""
    is_whole = type_text(tensor).startswith("!cute.memref") and maker_of(tensor.value) in ALLOCATIONS
    return hash(tensor.value) if is_whole else sliced_from.of(tensor)


def _is_d_separate(call: Call, family: str) -> bool:
    atom, d, _, _, c = call.args[:5]
    if d is c or _family(atom) != family:
        return False
    allocations = {_allocation(d), _allocation(c)}
    return len(allocations) == 2 and None not in allocations


@WIRES.on("mma_sync_separate_d_lost", "cutlass.cute:slice_")
@WIRES.on("wgmma_separate_d_lost", "cutlass.cute:slice_")
def _note_slice(call: Call) -> None:
    if "rmem" in type_text(call.args[0]):
        sliced_from.put(call.result, _allocation(call.args[0]))


@WIRES.on("mma_sync_separate_d_lost", *MMA_CALLS)
def _separate_d_of_mma_sync(call: Call) -> bool:
    return _is_d_separate(call, "warp")


@WIRES.on("wgmma_separate_d_lost", *MMA_CALLS)
def _separate_d_of_wgmma(call: Call) -> bool:
    return _is_d_separate(call, "warpgroup")


def _is_transposed_a_in(call: Call, memory: str) -> bool:
    return (_option(call.args[0], "a_src"), _option(call.args[0], "a_major_mode")) == (memory, "MN")


@WIRES.on("wgmma_register_a_mn_major_accepted", *MMA_CALLS, harm="the MMA is meant to transpose A")
def _transposed_a_in_registers(call: Call) -> bool:
    return _is_transposed_a_in(call, "RMEM")


@WIRES.on("tcgen05_tmem_a_mn_major_accepted", *MAKE_MMA, through=ANY_HELPER)
def _transposed_a_in_tensor_memory(call: Call) -> bool:
    return _is_transposed_a_in(call, "TMEM")


@WIRES.on("tcgen05_illegal_op_accepted", *MAKE_MMA, through=ANY_HELPER)
def _forbidden_operation(call: Call) -> bool:
    op = _operation(call.args[0])
    if _family(op) != "tcgen05":
        return False
    n, types = op.shape_mnk[1], (op.a_dtype.__name__, op.acc_dtype.__name__)
    return types == ("BFloat16", "Float16") or (types[1] == "Int32" and n > 32 and n % 16 != 0)


@WIRES.on("tcgen05_narrow_a_overlaps", "cutlass.cute:MmaAtom.make_fragment_A", harm="A has several K blocks")
def _narrow_a_in_tensor_memory(call: Call) -> bool:
    op = _operation(call.args[0])
    return _option(op, "a_src") == "TMEM" and op.a_dtype.width < 8 and op.shape_mnk[2] == 32


@WIRES.on("tcgen05_tf32_swizzle_wrong", "cutlass.cute:MmaAtom.make_fragment_A")
def _tf32_a_under_another_swizzle(call: Call, operand: str = "a") -> bool:
    op, tile = _operation(call.args[0]), type_text(call.args[1])
    if _family(op) != "tcgen05" or _option(op, f"{operand}_major_mode") != "MN" or op.a_dtype.width != 32:
        return False
    return "smem" in tile and "S<2,5,2>" not in tile


@WIRES.on("tcgen05_tf32_swizzle_wrong", "cutlass.cute:MmaAtom.make_fragment_B")
def _tf32_b_under_another_swizzle(call: Call) -> bool:
    return _tf32_a_under_another_swizzle(call, "b")


@WIRES.on("tcgen05_lane_mask_ignored", "cutlass.cute:Atom.set", harm="the mask is not 0")
def _lane_mask(call: Call) -> bool:
    return getattr(call.args[1], "name", "") == "DISABLE_OUTPUT_LANE"


@WIRES.on(
    "scale_layout_four_k_blocks",
    *(f"cutlass.utils.blockscaled_layout:make_smem_layout_sf{operand}" for operand in "ab"),
)
def _other_than_four_k_blocks(call: Call) -> bool:
    return bool(call.args[1][2] != 4 * _operation(call.args[0]).shape_mnk[2])


def _tiling(mma: Any, name: str) -> str:
    found = re.search(rf'{name} = <?"\[?(.*?)\]?"', type_text(mma))
    return found[1] if found else ""


def _warps(mma: Any) -> list[int]:
    layout = parsed_layout(_tiling(mma, "atom_layout_MNK"))
    return [mode.size for mode in layout.modes] if layout else [1, 1, 1]


@WIRES.on(
    "tiled_copy_c_warps_along_k_wrong",
    "cutlass.cute:make_tiled_copy_C",
    harm="the warps after the first along K use the copy",
)
def _warps_along_k(call: Call) -> bool:
    return _warps(call.args[1])[2] > 1


def _note_reordered_repeats(call: Call, axes: tuple[int, int]) -> None:
    mma = call.args[1]
    for axis, text in enumerate(_tiling(mma, "permutation_MNK").split(";")):
        permutation, atom_shape = parsed_layout(text), getattr(_operation(mma), "shape_mnk", None)
        if axis in axes and permutation and permutation.is_static and atom_shape:
            repeats = list(
                map(permutation.at, range(0, permutation.size, atom_shape[axis] * _warps(mma)[axis]))
            )
            of_permuted_mma.put(call.result, repeats != sorted(repeats))


for _operand, _axes in {"A": (0, 2), "B": (1, 2), "C": (0, 1)}.items():
    WIRES.on("retile_permuted_repeats_wrong", f"cutlass.cute:make_tiled_copy_{_operand}")(
        lambda call, axes=_axes: _note_reordered_repeats(call, axes)
    )


@WIRES.on("retile_permuted_repeats_wrong", "cutlass.cute:TiledCopy.get_slice")
def _note_its_slice(call: Call) -> None:
    of_permuted_mma.put(call.result, of_permuted_mma.of(call.args[0]))


@WIRES.on("retile_permuted_repeats_wrong", "cutlass.cute:TiledCopy.retile")
def _retiled(call: Call) -> bool:
    return bool(of_permuted_mma.of(call.args[0]))


@WIRES.on("tma_int32_min_max_unsigned", MAKE_TMA, harm="a value is negative")
def _signed_reduction(call: Call) -> bool:
    op, tensor = call.args[:2]
    return _option(op, "reduction_kind") in ("MIN", "MAX") and tensor.element_type.__name__ == "Int32"


def _single_modes(call: Call) -> list[tuple[Any, Any]]:
    """Of a load: each mode of static extent 1 under a larger tile, and that mode in shared memory."""
    op, tensor, tile = call.args[0], layout_of(call.args[1]), static_layout_of(call.args[2])
    if "G2S" not in type(op).__name__ or not tensor or not tile or not isinstance(call.args[3], tuple):
        return []
    modes = zip(tensor.modes, tile.modes, call.args[3], strict=False)
    return [
        (mode, tiled)
        for mode, tiled, extent in modes
        if mode.shape == 1 and type(extent) is int and extent > 1
    ]


@WIRES.on("tma_single_column_loaded_twice", MAKE_TMA, harm="what lies past the end must be zeros")
def _boxes_along_one_column(call: Call) -> bool:
    for mode, tiled in _single_modes(call):
        pairs = [pair for pair in tiled.pairs if pair[0] > 1]
        if mode.stride == 1 and len(pairs) > 1 and pairs[1][1] != pairs[0][0] * pairs[0][1]:
            return True
    return False


@WIRES.on("tma_single_row_loses_dimension", MAKE_TMA)
def _box_over_one_row(call: Call) -> bool:
    """With a batch, the coordinates keep their length."""
    tensor = layout_of(call.args[1])
    return bool(
        tensor and len(tensor.pairs) == 2 and any(mode.stride != 1 for mode, _ in _single_modes(call))
    )


@WIRES.on("bulk_copy_elects_twice", "cutlass.cute:copy")
def _bulk_copy_by_one_lane(call: Call) -> bool:
    if type(_operation(call.args[0])).__name__ != "CopyBulkG2SOp":
        return False
    conditions = [one.operands[0] for one in enclosing_operations() if one.name == "scf.if"]
    return any("elect" in maker_of(condition) for condition in conditions)


@WIRES.on("tmem_load_reduces_uint32_signed", "cutlass.cute:make_copy_atom", harm="a value is 2**31 or more")
def _reducing_load_of_unsigned(call: Call) -> bool:
    return type(call.args[0]).__name__.startswith("LdRed") and is_unsigned(call.args[1])


@WIRES.on("shuffle_sync_up_does_not_move", "cutlass.cute.arch:shuffle_sync_up")
def _up_with_the_last_lane_as_clamp(call: Call) -> bool:
    clamp = call.named["mask_and_clamp"]
    return call.named["kind"].name == "up" and type(clamp) is int and clamp == 31


@WIRES.on(
    "vote_with_run_time_mask_dropped",
    *(f"cutlass.cute.arch:vote_{kind}_sync?" for kind in ("any", "all", "uni")),
)
def _run_time_mask(call: Call) -> bool:
    return is_run_time(call.named["mask"])


@WIRES.on(
    "unsigned_min_max_compare_as_signed", "cutlass.cute.arch:warp_redux_sync", harm="a value is 2**31 or more"
)
def _unsigned_across_a_warp(call: Call) -> bool:
    return is_unsigned(type(call.args[0])) and call.args[1] in ("min", "max")


@WIRES.on(
    "unsigned_min_max_compare_as_signed",
    "cutlass.cute.arch:atomic_min",
    "cutlass.cute.arch:atomic_max",
    harm="a value has its top bit set",
)
def _unsigned_atomic(call: Call) -> bool:
    return is_unsigned(type(call.args[1]))


@WIRES.on("pipeline_wait_unaligned_is_aligned", "cutlass.pipeline:wait_unaligned", harm=DIVERGED)
@WIRES.on(
    "named_barrier_wait_unaligned_is_aligned", "cutlass.pipeline:NamedBarrier.wait_unaligned", harm=DIVERGED
)
def _any_call(call: Call) -> bool:
    return True
