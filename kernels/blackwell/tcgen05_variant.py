"""One variant of `tcgen05.mma` for a batch: some K blocks of a tile that is four deep."""

import operator
from dataclasses import dataclass
from typing import Any

import cutlass
import cutlass.cute as cute
from cutlass.cute.nvgpu import tcgen05
from cutlass.utils import blockscaled_layout

from kernels.blackwell.batch import fixed_pointer, once_a_batch
from kernels.blackwell.tcgen05_parts import SmemTile, Tcgen05Op, smem_atom
from kernels.compat.blackwell import blackwell_type

K_BLOCKS = 4
# Between them, the tiles' addresses set every bit of a descriptor's start that their alignment leaves.
TILE_STARTS = (0x15400, 0x2A800)
NEXT_TILE = 0x8000  # bytes on to where a K of 96 goes on, after its line of 128 bytes
D_COLUMN, SCALE_COLUMNS, METADATA_COLUMN = 128, (64, 80), 96  # A starts at 0


def batch_pointer(dtype: Any, address: int, space: str, elements_on: int = 0) -> cute.Pointer:
    """One for all the variants of a batch."""
    start = once_a_batch(fixed_pointer, dtype, address, space)
    return once_a_batch(operator.add, start, elements_on) if elements_on else start


def two_line_descriptor(start: int, rows: int, block: int) -> cute.Tensor:
    """48 bytes of K do not divide a line, so the descriptor also says where the next line is."""
    swizzle = once_a_batch(smem_atom, cutlass.Uint8, "k", "128B").inner
    starts = (batch_pointer(cutlass.Uint8, x, "smem") for x in (start, start + NEXT_TILE))
    this, following = (cute.recast_ptr(pointer, swizzle) for pointer in starts)
    layout = cute.make_layout(((rows, 16), 1), stride=((128, 1), 0))
    descriptor = tcgen05.make_umma_smem_desc(this + 48 * block, layout, "k", following)
    return cute.make_tensor(descriptor, cute.make_layout(1, stride=0))


@dataclass(frozen=True)
class Tcgen05Variant:
    op: Tcgen05Op
    swizzles: tuple[str, str] = ("none", "none")
    block: int | None = 0  # None is all of them, in one call
    fields: tuple[tuple[str, Any], ...] = ()  # those of `tcgen05.Field` that are set

    def layouts(self) -> dict[str, Any]:
        mma, (m, n, k) = self.op.atom(), self.op.shape
        layouts = {"A": mma.tv_layout_A, "B": mma.tv_layout_B, "C": mma.tv_layout_C}
        layouts["D in tensor memory"] = mma.make_fragment_C(mma.partition_shape_C((m, n))).layout
        for operand, name in enumerate("AB"):
            if name == "A" and self.op.a_from == "tmem":
                layouts["A in tensor memory"] = self.fragments(mma, 0).layout
            elif k != 96:
                tile = self.op.tile(operand, self.swizzles[operand], K_BLOCKS).layout()
                layouts |= {f"{name}'s tile": tile.outer, f"{name}'s swizzle": str(tile.inner)}
        return layouts

    def fragments(self, mma: cute.TiledMma, operand: int, start: cute.Pointer | None = None) -> cute.Tensor:
        if operand == 0 and self.op.a_from == "tmem":
            return mma.make_fragment_A(mma.partition_shape_A((self.op.shape[0], K_BLOCKS * self.op.shape[2])))
        shared = once_a_batch(SmemTile.at, self.op.tile(operand, self.swizzles[operand], K_BLOCKS), start)
        return (mma.make_fragment_B if operand else mma.make_fragment_A)(shared)

    def wide_descriptor(self, operand: int) -> cute.Tensor:
        rows = self.op.shape[operand] // self.op.ctas
        return once_a_batch(two_line_descriptor, TILE_STARTS[operand], rows, self.block or 0)

    def scale_tensor(self, mma: cute.TiledMma, operand: int) -> cute.Tensor:
        """The scale factors of every K block, as the helpers lay them out in tensor memory."""
        assert self.op.scales
        (m, n, k), (dtype, block), name = self.op.shape, self.op.scales, ("sfa", "sfb")[operand]
        tile = (mma, (m, n, K_BLOCKS * k), block)
        stage = cute.slice_(
            getattr(blockscaled_layout, f"make_smem_layout_{name}")(*tile, 1), (None, None, None, 0)
        )
        layout = getattr(blockscaled_layout, f"make_tmem_layout_{name}")(*tile, stage)
        return cute.make_tensor(fixed_pointer(blackwell_type(dtype), SCALE_COLUMNS[operand], "tmem"), layout)

    def issue(self, mWords: cute.Tensor) -> None:
        self.multiply(*(batch_pointer(cutlass.Uint8, start, "smem") for start in TILE_STARTS))

    def multiply(self, *starts: cute.Pointer) -> None:
        """Of the tiles at these places in shared memory."""
        mma, (m, n, k), block = self.op.atom(), self.op.shape, self.block or 0
        accumulator = batch_pointer(blackwell_type(self.op.types[2]), D_COLUMN, "tmem")
        tD = cute.make_tensor(accumulator, mma.make_fragment_C(mma.partition_shape_C((m, n))).layout)
        for name, value in self.fields:
            mma.set(tcgen05.Field[name], value)
        if self.op.scales:
            dtype, factors = blackwell_type(self.op.scales[0]), k // self.op.scales[1]
            # B's blocks go round the other way, so that the two ids differ.
            mma.set(tcgen05.Field.SFA, batch_pointer(dtype, SCALE_COLUMNS[0], "tmem", factors * block))
            mma.set(
                tcgen05.Field.SFB,
                batch_pointer(dtype, SCALE_COLUMNS[1], "tmem", factors * (-block % K_BLOCKS)),
            )
        if self.op.is_sparse:
            metadata = batch_pointer(cutlass.Uint8, METADATA_COLUMN, "tmem", max(4, k // 8) * block)
            mma.set(tcgen05.Field.METADATA, metadata)
        if k % 96 == 0:
            in_tmem = self.op.a_from == "tmem"
            tA = self.fragments(mma, 0)[None, 0, block] if in_tmem else self.wide_descriptor(0)
            cute.mma_atom_call(mma, tD[None, 0, 0], tA, self.wide_descriptor(1), tD[None, 0, 0])
        else:
            tA, tB = (
                self.fragments(mma, operand, starts[operand])[None, None, self.block] for operand in (0, 1)
            )
            if self.op.scales and self.block is None:
                tA, tB = [tA, self.scale_tensor(mma, 0)], [tB, self.scale_tensor(mma, 1)]
            cute.gemm(mma, tD, tA, tB, tD)
