"""Faults in kernels and in arithmetic. They leave the layouts and the kinds of instruction right."""

from collections.abc import Callable
from functools import partial
from typing import Any

import cutlass
import cutlass.cute as cute

from tools.mutants.planting import Mutant, Plant, edited, wrapped

OnGpu = partial(Mutant, needs_gpu=True)
F32_MMA_SYNC = "mma_sync/test_mma_sync.py m16n8k16.f32.bf16"


def _result_changed(change: Callable[[Any], Any]) -> Plant:
    """`change` is given the bits of each f32 that an MMA makes."""

    def gemm(real: Any, mma: Any, d: Any, *operands: Any) -> None:
        real(mma, d, *operands)
        words = cute.recast_tensor(d, cutlass.Int32)
        for value in range(cute.size(words)):
            words[value] = cutlass.Int32(change(words[value]))

    return wrapped("gemm", gemm)


def _c_added_afterwards(real: Any, mma: Any, d: Any, a: Any, b: Any, c: Any) -> None:
    addend = c.load()
    d.fill(0)
    real(mma, d, a, b, d)
    d.store(d.load() + addend)


def _tf32_rounded(real: Any, mma: Any, d: Any, a: Any, b: Any, c: Any) -> None:
    words = cute.recast_tensor(a, cutlass.Int32)
    words.store(words.load() + 0x1000)
    real(mma, d, a, b, c)


KERNEL_MUTANTS = [
    Mutant(
        "two registers are swapped",
        edited(
            "mma/mma_sync.py", "move_values(rD, mD", "rD[1], rD[2] = rD[2], rD[1]\n        move_values(rD, mD"
        ),
        F32_MMA_SYNC,
        r"D gets out1\.0,out1\.2,out1\.1,out1\.3",
        also_on_gpu=r"registers are swapped \(1 and 2\)",
    ),
    OnGpu(
        "the warps are in the wrong order",
        edited(
            "mma/tiled_mma.py",
            "mine = mma.get_slice(thread)\n        tCgA",
            "mine = mma.get_slice(thread % 32 + thread // 64 * 32 + thread // 32 % 2 * 64)\n        tCgA",
        ),
        "tiling four_warps",
        r"warps are swapped \(1 and 2\)",
    ),
    OnGpu(
        "a stage is skipped",
        edited(
            "gemm/pipeline.py",
            "cute.gemm(mma, tCrD, tCrA[",
            "if k_tile != 1:\n                cute.gemm(mma, tCrD, tCrA[",
        ),
        "pipeline 3x130x75x333",
        r"K block 1 \(k = 64 to 127\) is missing",
    ),
    OnGpu(
        "a store's guard is off by one",
        edited("gemm/pipeline.py", "column < mD.shape[2]", "column <= mD.shape[2]"),
        "pipeline 3x130x75x333",
        "D: .* written out of bounds",
    ),
    OnGpu(
        "the last row is never stored",
        edited("gemm/pipeline.py", "row < mD.shape[1]", "row < mD.shape[1] - 1"),
        "pipeline 3x130x75x333",
        "never written.*row 129",
    ),
    OnGpu(
        "every batch reads the first one's B",
        edited("gemm/pipeline.py", "(tile_n, None, batch)", "(tile_n, None, 0)"),
        "reports/test_broadcast_batch.py 136-broadcast_a and not static",
        "D: .* values are wrong.*batch 1, row 0",
    ),
    OnGpu(
        "the ring is filled past the last tile",
        edited("gemm/pipeline.py", "cutlass.min(stages, k_tiles)", "cutlass.min(stages, k_tiles + 1)"),
        "pipeline 1x64x64x64",
        "loads issued: .*tile of K 1: got 1, right is 0",
    ),
    Mutant(
        "WGMMA's descriptor has half the swizzle",
        edited(
            "mma/wgmma.py", "tile_b = self.tiles()", "tile_b = Wgmma(**vars(self) | {'swizzle': 64}).tiles()"
        ),
        "wgmma rs-k.k-sw128 and f32.e4m3",
        r"sw=64\).*; right is .*sw=128\)",
        also_on_gpu="B: read with a swizzle of 64 bytes, not 128",
    ),
    OnGpu(
        "a persistent block stops one tile early",
        edited(
            "gemm/tuned_schedule.py",
            "(plan.patches - first + stride - Uint32(1)) //",
            "(plan.patches - first) //",
        ),
        "gemm 3blocks",
        "D: .* never written",
    ),
]

ARITHMETIC_MUTANTS = [
    Mutant(
        "subnormal results are flushed to zero",
        _result_changed(lambda bits: cutlass.select_((bits & 0x7F800000) == 0, cutlass.Int32(0), bits)),
        F32_MMA_SYNC,
        "wired wrongly: D gets",
        also_on_gpu="data: subnormal",
    ),
    Mutant(
        "a result loses its last bit",
        _result_changed(lambda bits: bits & -2),
        F32_MMA_SYNC,
        "wired wrongly: D gets",
        also_on_gpu="last bits only.*data: normal",
    ),
    Mutant(
        "a NaN becomes an infinity",
        _result_changed(lambda bits: cutlass.select_(bits == 0x7FFFFFFF, cutlass.Int32(0x7F800000), bits)),
        F32_MMA_SYNC,
        "wired wrongly: D gets",
        also_on_gpu="data: special",
    ),
    Mutant(
        "C is added after the product",
        wrapped("gemm", _c_added_afterwards),
        F32_MMA_SYNC,
        "mma takes A0-3 B0-1 0x0,",
        also_on_gpu="data: normal",
    ),
    Mutant(
        "tf32 is rounded, not cut",
        wrapped("gemm", _tf32_rounded),
        "mma_sync/test_mma_sync.py m16n8k8.f32.tf32",
        "mma takes 0x",
        also_on_gpu="data: normal",
    ),
]

KINDS = {"kernel": KERNEL_MUTANTS, "arithmetic": ARITHMETIC_MUTANTS}
