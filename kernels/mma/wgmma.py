"""One WGMMA for each K block of a tile, in one warpgroup. Needs sm_90a.

Operands in registers are native [thread, value] fragments. Operands in shared memory arrive as byte images,
already swizzled, so only the DSL's descriptors stand between them and the instruction.
"""

from dataclasses import dataclass
from typing import Any

import cutlass
import cutlass.cute as cute
from cutlass.cute.nvgpu import warpgroup

from kernels.compat.common import fence_async_proxy
from kernels.copies.moves import move_bytes, move_values
from kernels.mma.wgmma_parts import swizzled_tile, wgmma_op


def stage_image(mImage: cute.Tensor, tile: Any) -> cute.Tensor:
    start = cute.arch.alloc_smem(mImage.element_type, cute.size(mImage), alignment=1024)
    move_bytes(mImage.iterator, start, cute.size(mImage) * mImage.element_type.width // 8)
    return cute.make_tensor(cute.recast_ptr(start, tile.inner, mImage.element_type), tile.outer)


@dataclass(frozen=True)
class Wgmma:
    types: tuple[str, str, str]  # of A, B and the accumulator
    n: int
    k: int  # of the whole tile
    a_from: str
    majors: tuple[str, str]
    swizzle: int
    call: str = "gemm"  # or "mma_atom_call"
    separate_d: bool = False
    zero_c: bool = False

    def layouts(self) -> dict[str, Any]:
        atom = cute.make_mma_atom(wgmma_op(self.types, self.n, self.a_from, self.majors))
        layouts = dict(zip(("sA", "sB"), self.tiles(), strict=True), C=atom.tv_layout_C)
        for name, layout in (("A", atom.tv_layout_A), ("B", atom.tv_layout_B)):
            # Every thread sees all of an operand in shared memory, so its two modes are read apart.
            modes = {f"{name} threads": layout[0], f"{name} values": layout[1]}
            layouts |= {name: layout} if name == "A" and self.a_from == "rmem" else modes
        return layouts

    def tiles(self) -> list[Any]:
        operands = zip(self.types[:2], self.majors, (64, self.n), strict=True)
        return [swizzled_tile(dtype, major, self.swizzle, (mn, self.k)) for dtype, major, mn in operands]

    @cute.jit
    def __call__(self, mA: cute.Tensor, mB: cute.Tensor, mC: cute.Tensor, mD: cute.Tensor) -> None:
        self.kernel(mA, mB, mC, mD).launch(grid=(1, 1, 1), block=(128, 1, 1))

    @cute.kernel
    def kernel(self, mA: cute.Tensor, mB: cute.Tensor, mC: cute.Tensor, mD: cute.Tensor) -> None:
        thread = cute.arch.thread_idx()[0]
        mma = cute.make_tiled_mma(wgmma_op(self.types, self.n, self.a_from, self.majors))
        tile_a, tile_b = self.tiles()
        if cutlass.const_expr(self.a_from == "smem"):
            rA = mma.make_fragment_A(mma.get_slice(0).partition_A(stage_image(mA, tile_a)))  # (V, 1, K)
        else:
            rA = mma.make_fragment_A(mma.partition_shape_A((64, self.k)))
            move_values(mA[thread, None], rA)
        rB = mma.make_fragment_B(mma.get_slice(0).partition_B(stage_image(mB, tile_b)))
        rC = rD = mma.make_fragment_C(mma.partition_shape_C((64, self.n)))  # (V, 1, 1)
        move_values(mC[thread, None], rC)
        if cutlass.const_expr(self.zero_c):
            rC.fill(0)
        if cutlass.const_expr(self.separate_d):
            rD = cute.make_fragment_like(rC)
            move_values(mD[thread, None], rD)  # so that a lost instruction leaves mD as it was
        fence_async_proxy()
        cute.arch.sync_threads()  # the images are whole before any warp's WGMMA reads them
        mma.set(warpgroup.Field.ACCUMULATE, True)
        warpgroup.fence()
        if cutlass.const_expr(self.call == "gemm"):
            cute.gemm(mma, rD, rA, rB, rC)
        else:
            cute.mma_atom_call(mma, rD[None, 0, 0], rA[None, 0, 0], rB[None, 0, 0], rC[None, 0, 0])
        warpgroup.commit_group()
        warpgroup.wait_group(0)
        move_values(rD, mD[thread, None])
