"""Blackwell's forms of TMA: a load for a pair of CTAs, and the gather and the scatter of four rows.

It is compiled and never launched, so it waits for nothing.
"""

from dataclasses import dataclass

import cutlass
import cutlass.cute as cute
from cutlass.cute.nvgpu import cpasync

from kernels.blackwell.tcgen05_parts import cta_group

TMA_BOX = (8, 32)


@dataclass(frozen=True)
class TmaForm:
    name: str  # of its class in `cpasync`
    ctas: int

    @cute.jit
    def __call__(self, mX: cute.Tensor, mRows: cute.Tensor) -> None:
        make = getattr(cpasync.copy, self.name)
        op = make() if cutlass.const_expr("S2G" in self.name) else make(cta_group(self.ctas))
        box, peers = cute.make_layout(TMA_BOX, stride=(TMA_BOX[1], 1)), 1 + ("Multicast" in self.name)
        mIndex = cute.make_tensor(mRows.iterator, cute.make_layout(mX.shape, stride=(1, 0)))
        indexed = {"gmem_coord_tensor": mIndex} if cutlass.const_expr("4" in self.name) else {}
        tma, mCoordinates = cpasync.make_tiled_tma_atom(op, mX, box, TMA_BOX, peers, **indexed)
        kernel = self.kernel(tma, mCoordinates, mIndex, peers)
        kernel.launch(grid=(4, 1, 1), block=(32, 1, 1), cluster=(4, 1, 1))

    @cute.kernel
    def kernel(
        self, tma: cute.CopyAtom, mX: cute.Tensor, mIndex: cute.Tensor, peers: cutlass.Constexpr
    ) -> None:
        start = cute.arch.alloc_smem(cutlass.Float32, cute.size(TMA_BOX), alignment=1024)
        sX = cute.make_tensor(start, cute.make_layout((TMA_BOX,), stride=((TMA_BOX[1], 1),)))
        gX, gIndex = cute.zipped_divide(mX, TMA_BOX), cute.zipped_divide(mIndex, TMA_BOX)  # (box, boxes)
        block = cute.arch.block_idx()[0]
        if cutlass.const_expr("4" in self.name):
            tXsX, tXgX, tXgIndex = cpasync.tma_partition(tma, 0, cute.make_layout(peers), sX, [gX, gIndex])
            far = [tXgX[None, block], tXgIndex[None, block]]
        else:
            tXsX, tXgX = cpasync.tma_partition(tma, 0, cute.make_layout(peers), sX, gX)
            far = tXgX[None, block]
        if cutlass.const_expr("S2G" in self.name):
            cute.copy(tma, tXsX, far)
        else:
            mask = {"mcast_mask": cutlass.Int16(0b101)} if cutlass.const_expr(peers == 2) else {}
            cute.copy(tma, far, tXsX, tma_bar_ptr=cute.arch.alloc_smem(cutlass.Int64, 1), **mask)
