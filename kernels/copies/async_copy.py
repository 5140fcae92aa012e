"""One `cp.async` for each lane of a warp, into the slot of shared memory that `mSlots` names. Needs sm_80."""

from dataclasses import dataclass
from typing import Any

import cutlass
import cutlass.cute as cute
from cutlass.cute.nvgpu import cpasync

from kernels.compat.common import cache_mode
from kernels.copies.moves import move_bytes


@dataclass(frozen=True)
class AsyncCopy:
    cache: str  # "ca" or "cg"
    size: int  # in bytes

    def atom(self) -> cute.CopyAtom:
        op = cpasync.CopyG2SOp(cache_mode(self.cache))
        return cute.make_copy_atom(op, cutlass.Float16, num_bits_per_copy=8 * self.size)

    def layouts(self) -> dict[str, Any]:
        return {"source": self.atom().layout_src_tv, "target": self.atom().layout_dst_tv}

    @cute.jit
    def __call__(self, mSlots: cute.Tensor, mSource: cute.Tensor, mShared: cute.Tensor) -> None:
        self.kernel(mSlots, mSource, mShared).launch(grid=(1, 1, 1), block=(32, 1, 1))

    @cute.kernel
    def kernel(self, mSlots: cute.Tensor, mSource: cute.Tensor, mShared: cute.Tensor) -> None:
        lane = cute.arch.thread_idx()[0]
        start = cute.arch.alloc_smem(cutlass.Float16, cute.size(mShared), alignment=16)
        shared = cute.make_tensor(start, mShared.layout)
        move_bytes(mShared.iterator, start, 2 * cute.size(mShared))
        cute.arch.sync_threads()  # the background is whole before a copy lands on it
        cute.copy_atom_call(self.atom(), mSource[lane, None], shared[mSlots[lane], None])
        cute.arch.cp_async_commit_group()
        cute.arch.cp_async_wait_group(0)
        cute.arch.sync_threads()  # every lane's copy has landed before the image is read back
        move_bytes(start, mShared.iterator, 2 * cute.size(mShared))
