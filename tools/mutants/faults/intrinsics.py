"""Narrow faults in `cute.arch` and `cute.math`: one qualifier, default, operand or type each."""

from typing import Any

import cutlass
import cutlass.cute as cute

from tools.mutants.planting import Mutant, wrapped


def _wrong(name: str, function: str, fault: Any, symptom: str) -> Mutant:
    return Mutant(name, wrapped(function, fault), f"intrinsics {function}", symptom)


def _scope_narrowed(real: Any, *operands: Any, **options: Any) -> Any:
    return real(*operands, **options | ({"scope": "gpu"} if options.get("scope") == "sys" else {}))


def _halves_swapped(real: Any, *operands: Any, **options: Any) -> Any:
    return real(operands[0], (operands[1][1], operands[1][0]), *operands[2:], **options)


def _as_signed(real: Any, pointer: Any, value: Any, **options: Any) -> Any:
    signed = cutlass.Int32(value) if isinstance(value, cutlass.Uint32) else value
    return type(value)(real(pointer, signed, **options))


INTRINSIC_MUTANTS = [
    _wrong("a store's scope .sys becomes .gpu", "arch.store", _scope_narrowed, r"right is `st\.\w+\.sys"),
    _wrong(
        "shuffle_sync_down stops at lane 15 by default",
        "arch.shuffle_sync_down",
        lambda real, *operands, **options: real(*operands, **{"mask_and_clamp": 15, **options}),
        r"shfl\.sync\.down\S+ \S+ a, b, 15",
    ),
    _wrong(
        "atomic_cas swaps its operands",
        "arch.atomic_cas",
        lambda real, pointer, cmp, val, **options: real(pointer, cmp=val, val=cmp, **options),
        r"\[p\], b, a",
    ),
    _wrong("atomic_max takes Uint32 as signed", "arch.atomic_max", _as_signed, r"is `atom\S+max\.s32"),
    _wrong("a packed fma swaps the halves of B", "arch.fma_packed_f32x2", _halves_swapped, r"\{d, c\}"),
    _wrong(
        "cluster_arrive is relaxed",
        "arch.cluster_arrive",
        lambda _, **options: cute.arch.cluster_arrive_relaxed(**options),
        r"is `barrier\.cluster\.arrive\.relaxed",
    ),
    _wrong(
        "block_idx swaps y and z",
        "arch.block_idx",
        lambda real: tuple(real()[axis] for axis in (0, 2, 1)),
        r"right is `mov\.u32 x0, %ctaid\.x",
    ),
    _wrong(
        "atan2 swaps its operands",
        "math.atan2",
        lambda real, y, x, **options: real(x, y, **options),
        "by its PTX, given",
    ),
    _wrong(
        "log2 is fast by default",
        "math.log2",
        lambda real, x, **options: real(x, **options or {"fastmath": True}),
        r"unasked lg2\.approx",
    ),
]

KINDS = {"intrinsics": INTRINSIC_MUTANTS}
