# /// cutecheck
# title = "a TMA pipeline loads each tile once, and none past the last"
# dsl = []
# cuda = ">=12"
# gpu = "sm_90a"
# symptom = "a tile is not loaded exactly once, or one past the last is loaded"
# ///
"""A TMA + WGMMA pipeline of 3 stages counts its loads: TMA clips one past the end, so the product can't tell.

Control: 3 tiles, which fill the stages and need no refill.
Subject: 1, 2, 4 and 10 tiles, and 10 with a ragged last one. `--fault` takes a guard out of the subject, as
in CUTLASS's tutorial wgmma_tma_sm90.cu, and shows the extra loads.
"""

import argparse
import os
import re
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

for inherited in [name for name in os.environ if name.startswith("CUTE_DSL_")]:
    del os.environ[inherited]

try:
    import cutlass
    import cutlass.cute as cute
    import cutlass.utils
    import torch
    from cutlass.cute.nvgpu import cpasync, warpgroup
    from cutlass.cute.runtime import from_dlpack

    # OperandMajorMode moved from warpgroup to nvgpu in 4.5, and SmemAllocator from utils to memory in 4.8.
    Major = (cute.nvgpu if hasattr(cute.nvgpu, "OperandMajorMode") else warpgroup).OperandMajorMode
    memory = getattr(cutlass, "memory", cutlass.utils)
except Exception as error:
    print("CANNOT TELL: the DSL or torch can't be imported:", *str(error).split())
    sys.exit(125)

TILE, STAGES, THREADS = 64, 3, 128  # M and N are one tile
STAGE_BYTES = 2 * TILE * TILE * 2  # a tile of A and one of B, in f16
SUBJECT_KS = (TILE, 2 * TILE, 4 * TILE, 10 * TILE, 9 * TILE + 8)
RIGHT, MISCOUNT = "each tile once and the exact product", "loads of the tiles"


def ring_layout() -> Any:
    """An operand's shared memory, as (M or N, K, stage)."""
    atom = warpgroup.make_smem_layout_atom(warpgroup.SmemLayoutAtomKind.K_SW128, cutlass.Float16)
    return cute.tile_to_shape(atom, (TILE, TILE, STAGES), order=(0, 1, 2))


def route(atom: cute.CopyAtom, mX: cute.Tensor, sX: cute.Tensor) -> tuple:
    """The atom, its source as (box, K tiles) and its target as (box, stage)."""
    gX = cute.local_tile(mX, (TILE, TILE), (0, None))
    grouped = [cute.group_modes(tensor, 0, 2) for tensor in (sX, gX)]
    tXsX, tXgX = cpasync.tma_partition(atom, 0, cute.make_layout(1), *grouped)
    return atom, tXgX, tXsX


@cute.jit
def load(routes: tuple, k_tile: cutlass.Int32, full: cute.Pointer, mLoads: cute.Tensor) -> None:
    stage = k_tile % STAGES
    if cute.arch.lane_idx() == 0:
        cute.arch.mbarrier_arrive_and_expect_tx(full + stage, STAGE_BYTES)
        mLoads[k_tile] += 1
    cute.arch.sync_warp()  # TMA elects a lane, so the whole warp must be here
    for operand in cutlass.range_constexpr(2):
        atom, tXgX, tXsX = routes[operand]
        cute.copy(atom, tXgX[None, k_tile], tXsX[None, stage], tma_bar_ptr=full + stage)


@cute.kernel
def pipeline(
    tma_a: cute.CopyAtom,
    mA: cute.Tensor,
    tma_b: cute.CopyAtom,
    mB: cute.Tensor,
    mD: cute.Tensor,
    mLoads: cute.Tensor,
    fault: cutlass.Constexpr,
) -> None:
    thread = cute.arch.thread_idx()[0]
    is_loader = cute.arch.make_warp_uniform(cute.arch.warp_idx()) == 0
    smem, ring = memory.SmemAllocator(), ring_layout()
    sA = smem.allocate_tensor(cutlass.Float16, ring.outer, 1024, swizzle=ring.inner)
    sB = smem.allocate_tensor(cutlass.Float16, ring.outer, 1024, swizzle=ring.inner)
    full = smem.allocate_array(cutlass.Int64, STAGES)  # a stage's bytes have landed
    empty = smem.allocate_array(cutlass.Int64, STAGES)  # every thread has finished reading a stage
    if thread == 0:
        for barrier in cutlass.range_constexpr(STAGES):
            cute.arch.mbarrier_init(full + barrier, 1)
            cute.arch.mbarrier_init(empty + barrier, THREADS)
    cute.arch.mbarrier_init_fence()
    cute.arch.sync_threads()  # the barriers exist before anyone uses them

    routes = (route(tma_a, mA, sA), route(tma_b, mB, sB))
    k_tiles = cute.ceil_div(mA.shape[1], TILE)
    # The two guards: the fill and the refill both stop at the last tile.
    filled = STAGES if cutlass.const_expr(fault == "overfill") else cutlass.min(STAGES, k_tiles)
    refilled = k_tiles + STAGES if cutlass.const_expr(fault == "refill_in_drain") else k_tiles
    if is_loader:
        for k_tile in cutlass.range(filled, unroll=1):
            load(routes, k_tile, full, mLoads)

    source = warpgroup.OperandSource.SMEM
    op = warpgroup.MmaF16BF16Op(cutlass.Float16, cutlass.Float32, (TILE, TILE, 16), source, Major.K, Major.K)
    mma = cute.make_tiled_mma(op)
    tCrA = mma.make_fragment_A(mma.get_slice(0).partition_A(sA))  # (descriptor, 1, K, stage)
    tCrB = mma.make_fragment_B(mma.get_slice(0).partition_B(sB))
    tCrD = mma.make_fragment_C(mma.partition_shape_C((TILE, TILE)))  # (V, 1, 1)
    tCrD.fill(0)
    mma.set(warpgroup.Field.ACCUMULATE, True)
    for k_tile in cutlass.range(k_tiles, unroll=1):
        stage, phase = k_tile % STAGES, k_tile // STAGES % 2
        cute.arch.mbarrier_wait(full + stage, phase)
        warpgroup.fence()
        cute.gemm(mma, tCrD, tCrA[None, None, None, stage], tCrB[None, None, None, stage], tCrD)
        warpgroup.commit_group()
        warpgroup.wait_group(0)
        cute.arch.mbarrier_arrive(empty + stage)
        if is_loader and k_tile + STAGES < refilled:
            cute.arch.mbarrier_wait(empty + stage, phase)
            load(routes, k_tile + STAGES, full, mLoads)

    # Nobody consumes a faulty load, and it must land before the block gives up its memory.
    for k_tile in cutlass.range(k_tiles, k_tiles + STAGES, unroll=1):
        if k_tile < filled or (k_tile >= STAGES and k_tile < refilled):
            cute.arch.mbarrier_wait(full + k_tile % STAGES, k_tile // STAGES % 2)
    cute.basic_copy(tCrD, mma.get_slice(thread).partition_C(mD))


@cute.jit
def launch(
    mA: cute.Tensor, mB: cute.Tensor, mD: cute.Tensor, mLoads: cute.Tensor, fault: cutlass.Constexpr
) -> None:
    op, stage = cpasync.CopyBulkTensorTileG2SOp(), cute.slice_(ring_layout(), (None, None, 0))
    tma_a = tuple(cpasync.make_tiled_tma_atom(op, mA, stage, (TILE, TILE)))
    tma_b = tuple(cpasync.make_tiled_tma_atom(op, mB, stage, (TILE, TILE)))
    pipeline(*tma_a, *tma_b, mD, mLoads, fault).launch(grid=(1, 1, 1), block=(THREADS, 1, 1))


def run(k: int, fault: str) -> str:
    torch.manual_seed(0)
    tiles = -(-k // TILE)
    a, b = (torch.randint(-3, 4, (TILE, k)).to("cuda", torch.float16) for _ in "AB")
    d = torch.full((TILE, TILE), torch.nan, dtype=torch.float32, device="cuda")
    loads = torch.zeros(tiles + STAGES, dtype=torch.int32, device="cuda")
    tensors = [from_dlpack(tensor, assumed_align=16) for tensor in (a, b, d, loads)]
    cute.compile(launch, *tensors, fault)(*tensors)
    torch.cuda.synchronize()
    product = "the exact" if (d.cpu() == a.cpu().long() @ b.cpu().long().T).all() else "a wrong"
    loaded = [tile for tile, count in enumerate(loads.tolist()) for _ in range(count)]
    if loaded != list(range(tiles)):
        return f"{MISCOUNT} {loaded}, though the last is {tiles - 1}, and {product} product"
    return f"each tile once and {product} product"


def attempt(call: Callable[[], object]) -> str:
    """What the call returns or raises, on one line."""
    try:
        text = str(call())
    except Exception as error:
        text = f"{type(error).__name__}: {error}"
    return " ".join(re.sub(r"\x1b\[[\d;]*m", "", text).split())


def verdict(got: dict[int, str]) -> int:
    faults = [f"K = {k} gives {seen:.300}" for k, seen in got.items() if seen != RIGHT]
    if not faults:
        print(f"RIGHT: each K of {list(got)} gives {RIGHT}")
        return 0
    if all(seen == RIGHT or seen.startswith(MISCOUNT) for seen in got.values()):
        print(f"BUG: {'; '.join(faults)}; right is each tile once")
        return 1
    print(f"OTHER SYMPTOM: {'; '.join(faults)}; right is {RIGHT}")
    return 125


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fault", choices=("overfill", "refill_in_drain"), help="the guard to take out")
    fault = parser.parse_args().fault or ""
    if not torch.cuda.is_available() or torch.cuda.get_device_capability() != (9, 0):
        print("CANNOT TELL: torch sees no GPU of compute capability 9.0")
        return 125
    control = attempt(partial(run, STAGES * TILE, ""))
    if control != RIGHT:
        print(f"CANNOT TELL: as many tiles as stages give {control:.300}")
        return 125
    return verdict({k: attempt(partial(run, k, fault)) for k in SUBJECT_KS})


if __name__ == "__main__":
    sys.exit(main())
