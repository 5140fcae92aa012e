"""Blackwell's matrix copies of 8-bit values, and sm_120's block-scaled `mma.sync`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np

from cutecheck.cases.blackwell.tensor_memory import BOTH_DEPTHS
from cutecheck.cases.blackwell.variants import Fields, Variant, VariantsCase, thread_value_modes
from cutecheck.check.claim import ExpectedBug
from cutecheck.oracle.byte_matrices import BYTE_SHAPES, byte_matrix_map, byte_matrix_opcode
from cutecheck.oracle.families.family import FP8
from cutecheck.oracle.families.scaled_warp import ScaledForm
from cutecheck.standalone.batches import result_word
from kernels.blackwell.warp_variants import FIRST_WORDS, ROW_START, ByteMatrixCopy, ScaledMmaSync

WARP = "cutlass.cute.nvgpu.warp"
# The shape whose fragments each class has. The DSL makes the second from an m16n16 for every two matrices.
COPY_SHAPES = {
    "LdMatrix8x16x8bOp": "m8n16",
    "LdMatrix16x8x8bOp": "m16n8",
    "LdMatrix16x16x8bOp": "m16n16",
    "StMatrix16x8x8bOp": "m16n8",
}
SCALED_FORMS = {
    "MmaMXF4Op": [ScaledForm("mxf4", "e2m1", "e2m1", "ue8m0", 32)],
    "MmaMXF4NVF4Op": [ScaledForm("mxf4nvf4", "e2m1", "e2m1", "ue4m3", 16)],
    "MmaMXF8Op": [ScaledForm("mxf8f6f4", x, x, "ue8m0", 32) for x in FP8],
    "MmaMXF8F6F4Op": [
        ScaledForm("mxf8f6f4", *pair, "ue8m0", 32) for x in FP8 for pair in ((x, "e2m1"), ("e2m1", x))
    ],
}
BYTE_MATRIX_API = (f"{WARP}.copy.LdMatrix8x16x8bOp",)  # the others took their present arguments when it came
NOT_ASSEMBLED = ExpectedBug("scaled_mma_sync_not_assembled", "Unexpected instruction types")
SM121_REFUSED = [("sm_121a", "scaled_mma_sync_sm121_refused")]


@dataclass(frozen=True)
class ByteMatrixVariant(Variant):
    kernel: ByteMatrixCopy

    @property
    def name(self) -> str:
        return f"{self.kernel.name}-x{self.kernel.matrices}-b{self.kernel.unpacked_bits or 8}"

    @property
    def is_made_of_m16n16(self) -> bool:
        return self.kernel.name == "LdMatrix16x8x8bOp"

    def layouts(self) -> Fields:
        shape, matrices = COPY_SHAPES[self.kernel.name], self.kernel.matrices
        rows = np.arange(32) % (BYTE_SHAPES[shape][2] * matrices)
        if self.is_made_of_m16n16:  # the four rows that it gives a lane must be two of each matrix
            rows = rows // 16 * 16 + rows % 16 // 4 * 2 + rows % 2 + rows // 2 % 2 * 8
        registers = thread_value_modes(byte_matrix_map(shape, matrices) @ (16, 1))
        return {"rows": [(16 * rows).tolist(), list(range(16))], "registers": registers}

    def instructions(self) -> list[Fields]:
        shape, matrices, bits = COPY_SHAPES[self.kernel.name], self.kernel.matrices, self.kernel.unpacked_bits
        count, opcode = matrices * BYTE_SHAPES[shape][2] // 8, byte_matrix_opcode(shape, matrices, bits)
        if self.kernel.name.startswith("St"):
            return [{"opcode": opcode, "inputs": [[ROW_START], list(range(1000, 1000 + count))]}]
        words = np.array([result_word(index) for index in range(count)], "<u4")
        if self.is_made_of_m16n16:  # each matrix takes a half of both registers
            opcode = byte_matrix_opcode("m16n16", matrices // 2, bits)
            words = words.view("<u2").reshape(-1, 2, 2).swapaxes(1, 2).ravel().view("<u4")
        elif shape == "m8n16" and not bits:  # PTX has no such form, and two bytes are as good as one b16
            opcode = f"ldmatrix.sync.aligned.m8n8.x{matrices}.shared.b16"
        return [{"opcode": opcode, "inputs": [[ROW_START]], "results": count}, {"stored": words.tolist()}]


@dataclass(frozen=True)
class ScaledVariant(Variant):
    kernel: ScaledMmaSync
    form: ScaledForm

    @property
    def name(self) -> str:
        byte = "" if self.kernel.byte is None else f"-byte{self.kernel.byte}"
        return f"warp.{self.kernel.name}-{'.'.join(self.kernel.types)}{byte}"

    def layouts(self) -> Fields:
        """CuTe counts down the columns of A and C, and names B's elements by (N, K)."""
        steps = {"A": (1, 16), "B": (8, 1), "C": (1, 16)}
        return {name: thread_value_modes(self.form.fragment_map(name) @ steps[name]) for name in steps}

    def instructions(self) -> list[Fields]:
        counts = {"A": 4, "B": 2, "C": 4}
        inputs = [list(range(FIRST_WORDS[name], FIRST_WORDS[name] + count)) for name, count in counts.items()]
        own_bytes = self.form.k // self.form.block if self.kernel.byte is None else 4
        for name in ("SFA", "SFB"):
            inputs += [[FIRST_WORDS[name] % 256**own_bytes], [self.kernel.byte or 0, 0]]
        stored = {"stored": [result_word(index) for index in range(4)]}
        return [{"opcode": self.form.opcode, "inputs": inputs, "results": 4}, stored]

    def bugs(self, depth: str) -> Sequence[ExpectedBug]:
        return [NOT_ASSEMBLED] if depth == "compile" else []


def byte_matrices(name: str) -> list[ByteMatrixVariant]:
    _, transposes, _, counts = BYTE_SHAPES[COPY_SHAPES[name]]
    forms = product(counts[name == "LdMatrix16x8x8bOp" :], (None, 4, 6) if name.startswith("Ld") else [None])
    return [ByteMatrixVariant(ByteMatrixCopy(name, count, transposes, bits)) for count, bits in forms]


def scaled_mmas(name: str, by_byte: bool = False) -> list[ScaledVariant]:
    return [
        ScaledVariant(ScaledMmaSync(name, (form.a, form.b, form.scale), byte), form)
        for form in SCALED_FORMS[name]
        for byte in (range(0, 4, form.k // form.block) if by_byte else [None])
    ]


BYTE_MATRIX_CASES = [
    VariantsCase(
        name=name,
        row=f"{name[:8].lower()} b8",
        variants=partial(byte_matrices, name),
        kinds=BOTH_DEPTHS,
        names=BYTE_MATRIX_API,
    )
    for name in COPY_SHAPES
]
SCALED_CASES = [
    VariantsCase(
        name=f"warp.{name}{'-by_byte' * by_byte}",
        row="mma.sync block_scale",
        variants=partial(scaled_mmas, name, by_byte),
        kinds=BOTH_DEPTHS,
        cards="sm_120f",
        names=(f"{WARP}.mma.{name}", *[f"{WARP}.mma.MmaSM120BlockScaledOp.sf_byte_id"] * by_byte),
        refusals=SM121_REFUSED,
    )
    for name in SCALED_FORMS
    for by_byte in (False, True)[: 1 if name == "MmaMXF4NVF4Op" else 2]
]
