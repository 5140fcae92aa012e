"""One TMA instruction for each box of a tensor, with the raw bytes of shared memory on its other side.

Needs sm_90. The tensor's last mode is contiguous, and boxes count along it first. `mImages[block]` is the
shared memory of one block: a load overwrites it, and a store reads it. A multicast has two blocks for each
box, and each loads half of it for both.
"""

from dataclasses import dataclass
from typing import Any

import cutlass
import cutlass.cute as cute
from cutlass.cute.nvgpu import cpasync

from kernels.compat.common import fence_async_proxy, reduction_kind
from kernels.copies.moves import move_bytes


@dataclass(frozen=True)
class TmaCopy:
    kind: str  # "load", "multicast", "store", or a reduction such as "add"
    box: tuple[int, ...]
    swizzle: int  # in bytes; 0 is none

    def box_layout(self) -> Any:
        swizzle = cute.make_swizzle((self.swizzle // 32).bit_length(), 4, 3)
        return cute.make_composed_layout(swizzle, 0, cute.make_layout(self.box[::-1]))

    def layouts(self) -> dict[str, Any]:
        return {"box": self.box_layout()}

    def describe(self, mX: cute.Tensor) -> tuple[cute.CopyAtom, cute.Tensor]:
        ops = {"load": cpasync.CopyBulkTensorTileG2SOp, "store": cpasync.CopyBulkTensorTileS2GOp}
        ops["multicast"] = cpasync.CopyBulkTensorTileG2SMulticastOp
        if self.kind in ops:
            op = ops[self.kind]()
        else:
            op = cpasync.CopyReduceBulkTensorTileS2GOp(reduction_kind(self.kind))
        inner_first = cute.make_tensor(mX.iterator, cute.make_layout(mX.shape[::-1], stride=mX.stride[::-1]))
        peers = 2 if self.kind == "multicast" else 1
        return tuple(cpasync.make_tiled_tma_atom(op, inner_first, self.box_layout(), self.box[::-1], peers))

    @cute.jit
    def __call__(self, mX: cute.Tensor, mImages: cute.Tensor) -> None:
        peers = 2 if cutlass.const_expr(self.kind == "multicast") else 1
        kernel = self.kernel(*self.describe(mX), mImages, peers)
        kernel.launch(grid=(mImages.shape[0], 1, 1), block=(32, 1, 1), cluster=(peers, 1, 1))

    @cute.kernel
    def kernel(
        self, tma: cute.CopyAtom, mX: cute.Tensor, mImages: cute.Tensor, peers: cutlass.Constexpr
    ) -> None:
        block, dtype, layout = cute.arch.block_idx()[0], mImages.element_type, self.box_layout()
        image, box_bytes = mImages[block, None].iterator, cute.size(self.box) * dtype.width // 8
        start = cute.arch.alloc_smem(dtype, cute.size(self.box), alignment=1024)
        sX = cute.group_modes(cute.make_tensor(cute.recast_ptr(start, layout.inner, dtype), layout.outer), 0)
        gX = cute.zipped_divide(mX, self.box[::-1])  # (box, boxes)
        tXsX, tXgX = cpasync.tma_partition(tma, block % peers, cute.make_layout(peers), sX, gX)
        move_bytes(image, start, box_bytes)
        fence_async_proxy()
        if cutlass.const_expr(self.kind in ("load", "multicast")):
            landed = cute.arch.alloc_smem(cutlass.Int64, 1)
            if cute.arch.thread_idx()[0] == 0:
                cute.arch.mbarrier_init(landed, 1)
            cute.arch.mbarrier_init_fence()
            sync_cluster()  # each block's barrier and background are ready before a peer's load lands
            if cute.arch.thread_idx()[0] == 0:
                cute.arch.mbarrier_arrive_and_expect_tx(landed, box_bytes)
            mask = {"mcast_mask": cutlass.Int16(0b11)} if cutlass.const_expr(peers == 2) else {}
            cute.copy(tma, tXgX[None, block // peers], tXsX, tma_bar_ptr=landed, **mask)
            cute.arch.mbarrier_wait(landed, 0)
            move_bytes(start, image, box_bytes)
            sync_cluster()  # no block ends while its load may still be writing to its peer
        else:
            cute.arch.sync_threads()  # the image is whole before TMA reads it
            cute.copy(tma, tXsX, tXgX[None, block])
            cute.arch.cp_async_bulk_commit_group()
            cute.arch.cp_async_bulk_wait_group(0)


def sync_cluster() -> None:
    cute.arch.cluster_arrive()
    cute.arch.cluster_wait()
