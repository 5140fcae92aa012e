"""Variants for a batch of Blackwell's instructions on a warp's registers."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import cutlass
import cutlass.cute as cute
from cutlass.cute.nvgpu import warp

from kernels.blackwell.batch import fixed_pointer, keep_words, number_words
from kernels.compat.blackwell import blackwell_type
from kernels.copies.moves import move_values

ROW_START = 0x15400
# The words of A, B and C count up from the first three, and the bytes of the scale factors all differ.
FIRST_WORDS = {"A": 1000, "B": 2000, "C": 3000, "SFA": 0x14131211, "SFB": 0x24232221}


@dataclass(frozen=True)
class ByteMatrixCopy:
    """`ldmatrix` or `stmatrix` of 8-bit values."""

    name: str  # of its class in `warp`
    matrices: int
    transpose: bool
    unpacked_bits: int | None = None

    def atom(self) -> cute.CopyAtom:
        options = {"unpack_bits": self.unpacked_bits} if self.unpacked_bits else {}
        op = getattr(warp.copy, self.name)(transpose=self.transpose, num_matrices=self.matrices, **options)
        return cute.make_copy_atom(op, cutlass.Int8)

    def layouts(self) -> dict[str, Any]:
        sides = (self.atom().layout_src_tv, self.atom().layout_dst_tv)
        return dict(zip(("rows", "registers"), sides if self.name[0] == "L" else sides[::-1], strict=True))

    def issue(self, mWords: cute.Tensor) -> None:
        row = cute.make_tensor(fixed_pointer(cutlass.Int8, ROW_START, "smem"), cute.make_layout((16,)))
        registers = cute.make_rmem_tensor((cute.size(self.layouts()["registers"], [1]),), cutlass.Int8)
        if self.name[0] == "L":
            cute.copy_atom_call(self.atom(), row, registers)
            keep_words(registers, mWords)
        else:
            cute.copy_atom_call(self.atom(), number_words(registers, 1000), row)


@dataclass(frozen=True)
class ScaledMmaSync:
    """sm_120's block-scaled `mma.sync`."""

    name: str  # of its class in `warp`
    types: tuple[str, str, str]  # of A, B and the scale factors
    byte: int | None = None  # of the scale factors' register, at which the instruction's own start

    def atom(self) -> cute.TiledMma:
        a, b, scale = map(blackwell_type, self.types)
        inputs = (a, b) if self.name == "MmaMXF8F6F4Op" else (a,)
        options = {} if self.byte is None else {"sf_byte_id": self.byte}
        return cute.make_tiled_mma(getattr(warp.mma, self.name)(*inputs, cutlass.Float32, scale, **options))

    def layouts(self) -> dict[str, Any]:
        mma = self.atom()
        return {"A": mma.tv_layout_A, "B": mma.tv_layout_B, "C": mma.tv_layout_C}

    def multiply(self, fill: Any) -> cute.Tensor:
        """`fill(name, registers)` gives each operand its values."""
        mma, (a, b, scale) = self.atom(), map(blackwell_type, self.types)
        k, block = mma.op.shape_mnk[2], mma.op.sf_vec_size
        a, b = (cutlass.Int8 if k == 32 and x.width < 8 else x for x in (a, b))  # a byte for each
        rA = fill("A", cute.make_rmem_tensor(mma.partition_shape_A((16, k)), a))
        rB = fill("B", cute.make_rmem_tensor(mma.partition_shape_B((8, k)), b))
        rC = fill("C", cute.make_rmem_tensor(mma.partition_shape_C((16, 8)), cutlass.Float32))
        rSFA, rSFB = (fill(name, cute.make_rmem_tensor((4,), scale)) for name in ("SFA", "SFB"))
        if self.byte is None:
            mma.set(warp.Field.SFA, rSFA.iterator)
            mma.set(warp.Field.SFB, rSFB.iterator)
        else:
            by_k = cute.make_layout(((block, k // block), 1, 1), stride=((0, 1), 0, 0))
            rA, rB = [rA, cute.make_tensor(rSFA.iterator, by_k)], [rB, cute.make_tensor(rSFB.iterator, by_k)]
        cute.gemm(mma, rC, rA, rB, rC)
        return rC

    def issue(self, mWords: cute.Tensor) -> None:
        keep_words(self.multiply(lambda name, registers: number_words(registers, FIRST_WORDS[name])), mWords)


@dataclass(frozen=True)
class ScaledMmaSyncRun:
    """One in one warp, on native [lane, word] fragments. It has never run on hardware."""

    mma: ScaledMmaSync

    @cute.jit
    def __call__(
        self, mA: cute.Tensor, mB: cute.Tensor, mSFA: cute.Tensor, mSFB: cute.Tensor, mC: cute.Tensor
    ) -> None:
        self.kernel(mA, mB, mSFA, mSFB, mC).launch(grid=(1, 1, 1), block=(32, 1, 1))

    @cute.kernel
    def kernel(
        self, mA: cute.Tensor, mB: cute.Tensor, mSFA: cute.Tensor, mSFB: cute.Tensor, mC: cute.Tensor
    ) -> None:
        lane = cute.arch.thread_idx()[0]
        fragments = {"A": mA, "B": mB, "SFA": mSFA, "SFB": mSFB, "C": mC}
        move_values(self.mma.multiply(partial(load_fragment, fragments, lane)), mC[lane, None])


def load_fragment(
    fragments: dict[str, cute.Tensor], lane: Any, name: str, registers: cute.Tensor
) -> cute.Tensor:
    move_values(fragments[name][lane, None], registers)
    return registers
