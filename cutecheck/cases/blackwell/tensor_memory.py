"""Every load, store and copy of tensor memory, and its allocation."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np

from cutecheck.cases.blackwell.checks import VariantInstructions, VariantLayouts
from cutecheck.cases.blackwell.mma_variant import shared_descriptor
from cutecheck.cases.blackwell.tcgen05_mma import TCGEN05, THOR_REFUSED
from cutecheck.cases.blackwell.variants import Fields, Variant, VariantsCase, thread_value_modes
from cutecheck.check.claim import ExpectedBug
from cutecheck.oracle.formats import FORMATS
from cutecheck.oracle.operand_tiles import Tile, legal_swizzles
from cutecheck.oracle.tensor_memory import (
    ACCESS_SHAPES,
    COPY_SHAPES,
    LANE,
    MOST_REGISTERS,
    REPEATS,
    access_map,
    access_registers,
    copied_rows,
)
from cutecheck.standalone.batches import result_word
from kernels.blackwell.tensor_memory import (
    ACCESS_THREAD,
    FIRST_COLUMN,
    SHARED_START,
    TmemAccess,
    TmemAllocation,
    TmemCopy,
)

REDUCTIONS = [
    *product(["f32"], ("min", "max", "minabs", "maxabs"), (False, True)),
    *product(("s32", "u32"), ("min", "max"), [False]),
]
# The DSL's names for the shapes of `tcgen05.cp`, and the manual's.
COPIES = {
    "128x256b": "128x256b",
    "128x128b": "128x128b",
    "4x256b": "4x256b",
    "4x32x128b": "32x128b.warpx4",
    "2x64x128b0213": "64x128b.warpx2::02_13",
    "2x64x128b0123": "64x128b.warpx2::01_23",
}


@dataclass(frozen=True)
class AccessVariant(Variant):
    kernel: TmemAccess

    @property
    def opcode(self) -> str:
        access = self.kernel
        start = f"tcgen05.{access.direction}{'.red' * bool(access.reduction)}.sync.aligned"
        packing = (".pack::16b" if access.direction == "ld" else ".unpack::16b") * access.packed
        reduction = f".{access.reduction.replace('abs', '.abs')}{'.NaN' * access.nan}.{access.dtype}"
        return f"{start}.{access.shape}.x{access.repeat}{reduction if access.reduction else f'{packing}.b32'}"

    @property
    def name(self) -> str:
        return self.opcode.replace(".sync.aligned", "").replace("::16b", "").replace("b32", self.kernel.dtype)

    def offsets(self) -> np.ndarray:
        """[thread, value] gives an element of the four warps' row-major tile."""
        shape, repeat = self.kernel.shape, self.kernel.repeat
        (lanes, columns), in_a_register = ACCESS_SHAPES[shape], 32 // FORMATS[self.kernel.dtype].bits
        words = np.add.outer(
            np.arange(4) * lanes * columns * repeat, access_map(shape, repeat) @ (columns * repeat, 1)
        )
        return np.add.outer(in_a_register * words, np.arange(in_a_register)).reshape(128, -1)

    def layouts(self) -> Fields:
        offsets = self.offsets()
        return {
            "registers": thread_value_modes(offsets[:32]),
            "a thread's share": [offsets[0].tolist(), [0], [0]],
            "its start": int(offsets[ACCESS_THREAD, 0]),
        }

    def instructions(self) -> list[Fields]:
        access, count = self.kernel, access_registers(self.kernel.shape, self.kernel.repeat)
        inputs = [[ACCESS_THREAD // 32 * 32 * LANE + FIRST_COLUMN]]
        if access.shape == "16x32bx2":
            inputs.append([access.repeat * (2 if access.packed else 1)])
        wait = {"opcode": f"tcgen05.wait::{access.direction}.sync.aligned"}
        if access.direction == "st":
            return [{"opcode": self.opcode, "inputs": [*inputs, list(range(1000, 1000 + count))]}, wait]
        count += bool(access.reduction)
        stored = {"stored": [result_word(index) for index in range(count)]}
        return [{"opcode": self.opcode, "inputs": inputs, "results": count}, wait, stored]

    def bugs(self, depth: str) -> Sequence[ExpectedBug]:
        signed = r"^instruction 1: opcode is (\S+)\.s32; right is \1\.u32$"
        is_unsigned = self.kernel.reduction and self.kernel.dtype == "u32" and depth == "compile"
        return [ExpectedBug("tmem_load_reduces_uint32_signed", signed)] if is_unsigned else []


@dataclass(frozen=True)
class CopyVariant(Variant):
    kernel: TmemCopy

    @property
    def name(self) -> str:
        return f"tcgen05.cp.{self.kernel.shape}-cta{self.kernel.ctas}-{self.kernel.swizzle}"

    def tile(self) -> Tile:
        return Tile(1 + copied_rows(COPIES[self.kernel.shape]).max(), 32, 4, "k", self.kernel.swizzle)

    def instructions(self) -> list[Fields]:
        shape = COPIES[self.kernel.shape]
        same = {"opcode": f"tcgen05.cp.cta_group::{self.kernel.ctas}.{shape}", "elected": True}
        if shape not in COPY_SHAPES:  # the manual does not say which rows and lanes
            return [same] * 4
        columns, tile = COPY_SHAPES[shape][0], self.tile()
        return [
            same
            | {"address": FIRST_COLUMN + column}
            | shared_descriptor("source", tile, SHARED_START + int(tile.offsets[0, column]), columns)
            for column in range(0, 32, columns)
        ]


@dataclass(frozen=True)
class AllocationVariant(Variant):
    kernel: TmemAllocation

    @property
    def name(self) -> str:
        return f"tcgen05.alloc-cta{self.kernel.ctas}-{self.kernel.columns}"

    def instructions(self) -> list[Fields]:
        group, columns, mask = f"cta_group::{self.kernel.ctas}", [self.kernel.columns], self.kernel.mask
        arrival = f"mbarrier::arrive::one.shared::cluster{'.multicast::cluster' * bool(mask)}.b64"
        return [
            {
                "opcode": f"tcgen05.alloc.{group}.sync.aligned.shared::cta.b32",
                "inputs": [[SHARED_START], columns],
            },
            {"opcode": f"tcgen05.relinquish_alloc_permit.{group}.sync.aligned"},
            {
                "opcode": f"tcgen05.commit.{group}.{arrival}",
                "inputs": [[SHARED_START + 8], *[[mask]] * bool(mask)],
            },
            {"opcode": f"tcgen05.dealloc.{group}.sync.aligned.b32", "inputs": [[FIRST_COLUMN], columns]},
        ]


def accesses(direction: str, shape: str) -> list[AccessVariant]:
    """Each repeat, packed and not. Two 16-bit values to a column are the same instruction as one of 32."""
    repeats = [repeat for repeat in REPEATS if access_registers(shape, repeat) <= MOST_REGISTERS]
    forms = [*product(repeats, ["f32"], [False]), *product(repeats, ["f16"], [True]), (4, "f16", False)]
    return [AccessVariant(TmemAccess(direction, shape, *form)) for form in forms]


def reductions(shape: str, sampled: bool) -> list[AccessVariant]:
    repeats = REPEATS[1:]
    pairs = zip(repeats * 2, REDUCTIONS, strict=False) if sampled else product(repeats, REDUCTIONS)
    return [
        AccessVariant(TmemAccess("ld", shape, repeat, dtype, False, reduction, nan))
        for repeat, (dtype, reduction, nan) in pairs
    ]


def copies(ctas: int) -> list[CopyVariant]:
    return [CopyVariant(TmemCopy(shape, ctas, mode)) for shape in COPIES for mode in legal_swizzles("k", 32)]


def allocations(ctas: int) -> list[AllocationVariant]:
    masks = {32: None, 64: 0b11, 128: None, 256: 0x8421, 512: None}
    return [AllocationVariant(TmemAllocation(columns, ctas, mask)) for columns, mask in masks.items()]


BOTH_DEPTHS = (VariantLayouts, VariantInstructions)
ACCESS_CASES = [
    VariantsCase(
        name=f"tcgen05.{direction}.{shape}",
        row=f"tcgen05.{direction}",
        variants=partial(accesses, direction, shape),
        kinds=BOTH_DEPTHS,
    )
    for direction in ("ld", "st")
    for shape in ACCESS_SHAPES
] + [
    VariantsCase(
        name=f"tcgen05.ld.red.{shape}-{'sample' if sampled else 'all'}",
        row="tcgen05.ld.red",
        variants=partial(reductions, shape, sampled),
        kinds=BOTH_DEPTHS,
        cards="sm_103f",
        names=(f"{TCGEN05}.copy.LdRed{shape}Op",),
    )
    for shape in ("32x32b", "16x32bx2")
    for sampled in (True, False)
]
ACCESS_SAMPLE = {case.id for case in ACCESS_CASES if not case.id.endswith("-all")}
COPY_CASES, ALLOCATION_CASES = (
    [
        VariantsCase(
            name=f"tcgen05.{name}-cta{ctas}",
            row=f"tcgen05.{name}",
            variants=partial(make, ctas),
            kinds=[VariantInstructions],
            refusals=THOR_REFUSED if name == "cp" else (),
        )
        for ctas in (1, 2)
    ]
    for name, make in (("cp", copies), ("alloc", allocations))
)
