"""One step on tensor memory, between writing a raw image of it and reading that back. Needs sm_100f.

It has never run on hardware. `mTmem` is [lane, column]. `mWords` is an image of shared memory, with an MMA's
B at B_START, or for a load or a store each thread's registers.
"""

from dataclasses import dataclass
from typing import Any

import cutlass
import cutlass.cute as cute
from cutlass.cute.nvgpu import tcgen05

from kernels.blackwell.batch import fixed_pointer
from kernels.blackwell.tcgen05_variant import Tcgen05Variant
from kernels.blackwell.tensor_memory import FIRST_COLUMN, TmemAccess, TmemCopy
from kernels.compat.blackwell import blackwell_type
from kernels.compat.common import fence_async_proxy
from kernels.copies.moves import move_bytes, move_values

B_START = 16384
EVERY_COLUMN = 512  # with all of them, the allocation starts at address 0


def access_tmem(access: TmemAccess, start: cute.Pointer, gOwn: cute.Tensor) -> None:
    """Between tensor memory and this thread's words in global memory."""
    copy, tile, offsets = access.partitioned(start, cute.arch.thread_idx()[0])
    registers = cute.make_rmem_tensor(offsets.shape, blackwell_type(access.dtype))
    if access.direction == "st":
        move_values(gOwn, registers)
        cute.copy(copy, registers, tile)
        cute.arch.fence_view_async_tmem_store()
    else:
        cute.copy(copy, tile, registers)
        cute.arch.fence_view_async_tmem_load()
        move_values(registers, gOwn)


def exchange_image(direction: str, start: cute.Pointer, gLane: cute.Tensor) -> None:
    """Thread t has lane t."""
    for piece in range(cute.size(gLane) // 32):
        access_tmem(
            TmemAccess(direction, "32x32b", 32), start + 32 * piece, cute.local_tile(gLane, (32,), (piece,))
        )


@dataclass(frozen=True)
class TmemStep:
    step: Tcgen05Variant | TmemCopy | TmemAccess

    @cute.jit
    def __call__(self, mWords: cute.Tensor, mTmem: cute.Tensor) -> None:
        self.kernel(mWords, mTmem).launch(grid=(1, 1, 1), block=(128, 1, 1))

    def start(self, shared: cute.Pointer) -> None:
        step: Any = self.step
        if isinstance(step, TmemCopy):
            word = cutlass.Float32
            step.copy(cute.recast_ptr(shared, dtype=word), fixed_pointer(word, FIRST_COLUMN, "tmem"))
        else:
            step.multiply(shared, shared + B_START // 4)

    @cute.kernel
    def kernel(self, mWords: cute.Tensor, mTmem: cute.Tensor) -> None:
        thread, is_first_warp = (
            cute.arch.thread_idx()[0],
            cute.arch.make_warp_uniform(cute.arch.warp_idx()) == 0,
        )
        shared = cute.arch.alloc_smem(cutlass.Int32, cute.size(mWords), alignment=1024)
        done, address = cute.arch.alloc_smem(cutlass.Int64, 1), cute.arch.alloc_smem(cutlass.Int32, 1)
        tmem = fixed_pointer(cutlass.Float32, 0, "tmem")
        if is_first_warp:
            cute.arch.alloc_tmem(EVERY_COLUMN, address)
            cute.arch.relinquish_tmem_alloc_permit()
        if thread == 0:
            cute.arch.mbarrier_init(done, 1)
        cute.arch.mbarrier_init_fence()
        move_bytes(mWords.iterator, shared, 4 * cute.size(mWords))
        fence_async_proxy()
        cute.arch.sync_threads()  # tensor memory is ours, and the barrier and shared memory are ready
        exchange_image("st", tmem, mTmem[thread, None])
        cute.arch.sync_threads()  # the image is whole before the step
        if cutlass.const_expr(isinstance(self.step, TmemAccess)):
            access: Any = self.step
            access_tmem(
                access,
                fixed_pointer(blackwell_type(access.dtype), FIRST_COLUMN, "tmem"),
                mWords[thread, None],
            )
        else:
            if is_first_warp:
                self.start(shared)
                with cute.arch.elect_one():
                    tcgen05.commit(done)
            cute.arch.mbarrier_wait(done, 0)
        exchange_image("ld", tmem, mTmem[thread, None])
        cute.arch.sync_threads()  # every warp has read its lanes before they are freed
        if is_first_warp:
            cute.arch.dealloc_tmem(tmem, EVERY_COLUMN)
