"""Kernels that are faulty on purpose, to show that the harness and the sanitizer see it. Needs sm_80."""

from dataclasses import dataclass

import cutlass
import cutlass.cute as cute


@dataclass(frozen=True)
class Faulty:
    fault: str

    @cute.jit
    def __call__(self, mX: cute.Tensor) -> None:
        self.kernel(mX).launch(grid=(1, 1, 1), block=(64, 1, 1))

    @cute.kernel
    def kernel(self, mX: cute.Tensor) -> None:
        thread = cute.arch.thread_idx()[0]
        if cutlass.const_expr(self.fault == "overrun"):
            mX[thread + 4] = thread
        elif cutlass.const_expr(self.fault == "illegal_address"):
            cute.make_tensor(mX.iterator + (cutlass.Int64(thread + 1) << 40), 1)[0] = thread
        elif cutlass.const_expr(self.fault == "race"):
            shared = cute.make_tensor(cute.arch.alloc_smem(cutlass.Int32, 64), 64)
            shared[thread] = thread
            mX[thread] = shared[63 - thread]  # the other warp's, with no barrier
        elif cutlass.const_expr(self.fault == "wrong_mask"):
            if thread <= 16:
                cute.arch.sync_warp(mask=0xFFFF)  # thread 16 is not in it
            mX[thread] = thread
        elif cutlass.const_expr(self.fault == "unwritten"):
            mX[thread] += 1
        elif cutlass.const_expr(self.fault == "endless"):
            barrier = cute.arch.alloc_smem(cutlass.Int64, 1)
            if thread == 0:
                cute.arch.mbarrier_init(barrier, 1)
            cute.arch.sync_threads()
            cute.arch.mbarrier_wait(barrier, 0)  # nobody arrives; this one needs sm_90
