"""What the manual says of one variant of `tcgen05.mma`: its layouts, and every field of its instruction."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

import numpy as np

from cutecheck.cases.blackwell.variants import Fields, Variant
from cutecheck.check.claim import ExpectedBug
from cutecheck.oracle.families.tcgen05 import WIDE_K, Form, is_a_packing_open, is_datapath_open
from cutecheck.oracle.formats import FORMATS
from cutecheck.oracle.operand_tiles import SWIZZLE_MODES, Tile, legal_swizzles, operand_tile
from cutecheck.oracle.tensor_memory import LANE, a_lanes, accumulator_addresses
from kernels.blackwell.tcgen05_parts import Tcgen05Op
from kernels.blackwell.tcgen05_variant import (
    D_COLUMN,
    K_BLOCKS,
    METADATA_COLUMN,
    NEXT_TILE,
    SCALE_COLUMNS,
    TILE_STARTS,
    Tcgen05Variant,
)

FLAGS = {"ACCUMULATE": "accumulate", "NEGATE_A": "negate A", "NEGATE_B": "negate B"}
PACKED_TOO_TIGHTLY = {
    "layout": r"^A in tensor memory \S+ takes 1 to 524288 in mode \[0, 0\]; right is 262144$",
    "compile": r"^A address is (4; right is 8|8; right is 16|12; right is 24)$",
}


def kernel_op(name: str, form: Form) -> Tcgen05Op:
    types, scales = (form.a, form.b, form.accumulator), (form.scale, form.block) if form.scale else None
    return Tcgen05Op(name, types, (form.m, form.n, form.k), form.ctas, form.a_from, form.majors, scales)


def form_name(name: str, form: Form) -> str:
    operands = f"{form.a_from[0]}s-{'.'.join(form.majors)}"
    return f"{name}-cta{form.ctas}-m{form.m}n{form.n}k{form.k}.{form.types}-{operands}"


def shared_descriptor(name: str, tile: Tile, start: int, k: int) -> Fields:
    fields = {"start": start, **tile.steps(k), "swizzle": tile.swizzle, "LBO mode": "offset"}
    fields |= {"version": 1, "base offset": 0, "reserved bits": []}
    return {f"{name} {field}": value for field, value in fields.items()}


def tile_modes(tile: Tile, blocks: int, k: int) -> list[Any]:
    """As ((rows, K), 1, blocks). The DSL counts a sparse A's zeros, and each half of a byte."""
    stored = tile.k // blocks
    rows, along_k = (x * (k // stored) // tile.size for x in (tile.offsets[:, 0], tile.offsets[0]))
    in_a_block = np.add.outer(along_k[:stored], np.arange(k // stored)).ravel()
    return [[rows.tolist(), in_a_block.tolist()], [0], along_k[::stored].tolist()]


@dataclass(frozen=True)
class MmaVariant(Variant):
    kernel: Tcgen05Variant
    form: Form

    @property
    def name(self) -> str:
        return form_name(self.kernel.op.name, self.form)

    @property
    def shared(self) -> str:
        return "AB" if self.form.a_from == "smem" else "B"

    def tile(self, operand: str) -> Tile:
        return operand_tile(self.form, operand, K_BLOCKS, self.kernel.swizzles[operand == "B"])

    def layouts(self) -> Fields:
        form, ctas = self.form, np.arange(self.form.ctas)
        layouts: Fields = {}
        for name, rows, columns in (("A", form.m, form.k), ("B", form.n, form.k), ("C", form.m, form.n)):
            own = rows // form.ctas
            layouts[name] = [(ctas * own).tolist(), [list(range(own)), list(range(0, rows * columns, rows))]]
        if not is_datapath_open(form):
            in_a_word = 32 // FORMATS[form.accumulator].bits
            modes = [(in_a_word * x).tolist() for x in accumulator_addresses(form.ctas, form.m, form.n)]
            layouts["D in tensor memory"] = [modes, [0], [0]]
        for name in self.shared if form.k != WIDE_K else "":
            tile = self.tile(name)
            layouts[f"{name}'s tile"] = tile_modes(tile, K_BLOCKS, form.k)
            layouts[f"{name}'s swizzle"] = SWIZZLE_MODES[tile.swizzle][1]
        # No whole number of 6-bit elements makes a lane, so only their instruction's address can tell.
        if form.a_from == "tmem" and not is_a_packing_open(form) and FORMATS[form.a].bits != 6:
            lanes = (a_lanes(form.ctas, form.m) * LANE * (32 // form.bits)).tolist()
            blocks = list(range(0, K_BLOCKS * form.k, form.k))
            layouts["A in tensor memory"] = [[lanes, list(range(form.k))], [0], blocks]
        return layouts

    def instructions(self) -> list[Fields]:
        blocks = range(K_BLOCKS) if self.kernel.block is None else [self.kernel.block]
        beside = self._scales if self.form.scale else self._metadata
        return [self._same_in_every_block() | self._inputs(block) | beside(block) for block in blocks]

    def bugs(self, depth: str) -> Sequence[ExpectedBug]:
        form = self.form
        is_padded = form.a_from == "tmem" and FORMATS[form.a].bits < form.bits and not is_a_packing_open(form)
        if is_padded and (form.a == "e2m1" if depth == "layout" else self.kernel.block):
            return [ExpectedBug("tcgen05_narrow_a_overlaps", PACKED_TOO_TIGHTLY[depth])]
        if "DISABLE_OUTPUT_LANE" in dict(self.kernel.fields):
            return [
                ExpectedBug("tcgen05_lane_mask_ignored", r"^disabled lanes is \[[0, ]+\]; right is [^.]+$")
            ]
        return []

    def _same_in_every_block(self) -> Fields:
        form, asked = self.form, dict(self.kernel.fields)
        fields: Fields = {"opcode": form.opcode, "elected": True, "D address": D_COLUMN, "scale of D": 0}
        fields |= {"M": form.m, "N": form.n, "A type": form.a, "B type": form.b, "sparse": int(form.sparse)}
        fields |= {"A major": form.majors[0], "B major": form.majors[1], "reserved bits": []}
        fields |= {field: int(asked.get(flag, False)) for flag, field in FLAGS.items()}
        if form.scale:
            return (
                fields
                | {"scale type": form.scale}
                | ({"K is 96": int(form.k == WIDE_K)} if form.bits == 4 else {})
            )
        fields["disabled lanes"] = list(asked.get("DISABLE_OUTPUT_LANE", [0] * 4 * form.ctas))
        # As it does for WGMMA, the DSL always saturates integers.
        return fields | {"D type": form.accumulator, "saturate": int(form.kind == "i8"), "shift": 0}

    def _inputs(self, block: int) -> Fields:
        form = self.form
        fields: Fields = {} if form.a_from == "smem" else {"A address": block * form.k * form.bits // 32}
        for name in self.shared:
            tile, start = self.tile(name), TILE_STARTS[name == "B"]
            k = tile.k // K_BLOCKS
            fields |= shared_descriptor(name, tile, start + int(tile.offsets[0, block * k]), k)
            if form.k == WIDE_K:
                fields |= {f"{name} LBO mode": "address", f"{name} LBO": start + NEXT_TILE}
        return fields

    def _scales(self, block: int) -> Fields:
        """In a whole tile's own layout, the 128 rows of each four factors take four columns."""
        fields, is_whole = Fields(), self.kernel.block is None
        blocks = {"A": block, "B": block if is_whole else -block % K_BLOCKS}
        for (name, at), column in zip(blocks.items(), SCALE_COLUMNS, strict=True):
            words, fields[f"{name} scale id"] = divmod(at * self.form.k // self.form.block, 4)
            fields[f"{name} scale address"] = column + words * (4 if is_whole else 1)
        return fields

    def _metadata(self, block: int) -> Fields:
        """A row's is one column, and the selector picks one of two. 8-bit inputs take both."""
        if not self.form.sparse:
            return {"sparsity selector": 0}
        pairs, selector = divmod(block * (2 if self.form.bits == 8 else 1), 2)
        return {"sparsity selector": selector, "metadata address": METADATA_COLUMN + 2 * pairs}


def fitting_swizzles(form: Form, operand: str) -> list[str]:
    """An atom's line must divide an MN-major tile's rows, and hold an instruction's K if it is swizzled."""
    major = form.majors[operand == "B"]
    if form.k == WIDE_K:
        return ["128B"]
    lines = {mode: 8 * SWIZZLE_MODES[mode][0] // form.bits for mode in legal_swizzles(major, form.bits)}
    if major == "mn":
        return [mode for mode, line in lines.items() if form.rows(operand) % line == 0]
    return [mode for mode, line in lines.items() if mode == "none" or line >= form.stored_k(operand)]


def mma_variant(name: str, form: Form) -> MmaVariant:
    """The variants share out the swizzles, the K blocks and the flags."""
    choose = Random(form_name(name, form)).choice
    swizzles = choose(fitting_swizzles(form, "A")), choose(fitting_swizzles(form, "B"))
    block = 0 if is_a_packing_open(form) else choose(range(3 if form.k == WIDE_K else K_BLOCKS))
    flags = [
        (flag, choose([True, True, False, None])) for flag in FLAGS if form.kind != "i8" or flag[0] == "A"
    ]
    fields = tuple((flag, value) for flag, value in flags if value is not None)
    return MmaVariant(Tcgen05Variant(kernel_op(name, form), swizzles, block, fields), form)
