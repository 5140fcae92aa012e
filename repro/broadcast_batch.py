# /// cutecheck
# title = "a batched MMA takes a batch of extent 1 or of stride 0"
# dsl = []
# cuda = ">=12"
# gpu = "sm_80"
# symptom = "a broadcast batch is refused, or gives a wrong product"
# ///
"""An f16 TN matmul through mma.sync. A is (L, M, K), B is (L, N, K), and small integers make D exact.

Control: an ordinary batch of 3.
Subject: a batch of extent 1, and one of stride 0 on A, on B and on both. NVIDIA/Fuser once refused such
a matmul (FusionAmpereBroadcastBatchMatmul). Each runs with static and with dynamic layouts.
"""

import os
import re
import sys
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

for inherited in [name for name in os.environ if name.startswith("CUTE_DSL_")]:
    del os.environ[inherited]

try:
    import cutlass
    import cutlass.cute as cute
    import torch
    from cutlass.cute.nvgpu import warp
    from cutlass.cute.runtime import from_dlpack
except Exception as error:
    print("CANNOT TELL: the DSL or torch can't be imported:", *str(error).split())
    sys.exit(125)

M, N, K = 32, 24, 48
EXACT, WRONG, REFUSED = "the exact product", "a wrong product", "a refusal"


class Batch(NamedTuple):
    name: str
    extent: int
    broadcast: str = ""  # the operands whose batch has stride 0


ORDINARY = Batch("an ordinary batch", 3)
BROADCASTS = [
    Batch("extent 1", 1),
    Batch("stride 0 on A", 3, "A"),
    Batch("stride 0 on B", 3, "B"),
    Batch("stride 0 on both", 3, "AB"),
]


@cute.kernel
def multiply(mA: cute.Tensor, mB: cute.Tensor, mD: cute.Tensor) -> None:
    tile_m, tile_n, batch = cute.arch.block_idx()
    mma = cute.make_tiled_mma(warp.MmaF16BF16Op(cutlass.Float16, cutlass.Float32, (16, 8, 16)))
    mine = mma.get_slice(cute.arch.thread_idx()[0])
    gA = cute.local_tile(mA[batch, None, None], (16, 16), (tile_m, None))  # (M, K, K tiles)
    gB = cute.local_tile(mB[batch, None, None], (8, 16), (tile_n, None))
    gD = cute.local_tile(mD[batch, None, None], (16, 8), (tile_m, tile_n))
    tCgA, tCgB = mine.partition_A(gA), mine.partition_B(gB)  # (V, 1, 1, K tiles)
    tCrA = cute.make_rmem_tensor(mma.partition_shape_A((16, 16)), cutlass.Float16)
    tCrB = cute.make_rmem_tensor(mma.partition_shape_B((8, 16)), cutlass.Float16)
    tCrD = cute.make_rmem_tensor(mma.partition_shape_C((16, 8)), cutlass.Float32)
    tCrD.fill(0)
    for k_tile in cutlass.range(cute.size(gA, mode=[2]), unroll=1):
        cute.basic_copy(tCgA[None, None, None, k_tile], tCrA)
        cute.basic_copy(tCgB[None, None, None, k_tile], tCrB)
        cute.gemm(mma, tCrD, tCrA, tCrB, tCrD)
    cute.basic_copy(tCrD, mine.partition_C(gD))


@cute.jit
def launch(mA: cute.Tensor, mB: cute.Tensor, mD: cute.Tensor) -> None:
    batches, m, n = mD.shape
    multiply(mA, mB, mD).launch(grid=(m // 16, n // 8, batches), block=(32, 1, 1))


def operand(name: str, rows: int, batch: Batch) -> torch.Tensor:
    distinct = 1 if name in batch.broadcast else batch.extent
    values = torch.randint(-3, 4, (distinct, rows, K)).to("cuda", torch.float16)
    return values.expand(batch.extent, rows, K)  # last, because a copy to the GPU would undo it


def product(batch: Batch, layouts: str) -> str:
    torch.manual_seed(0)
    a, b = operand("A", M, batch), operand("B", N, batch)
    d = torch.full((batch.extent, M, N), torch.nan, dtype=torch.float32, device="cuda")
    try:
        tensors = [from_dlpack(tensor) for tensor in (a, b, d)]
        if layouts == "dynamic":
            tensors = [tensor.mark_layout_dynamic(leading_dim=2) for tensor in tensors]
        compiled = cute.compile(launch, *tensors)
    except Exception as error:
        return f"{REFUSED}: {type(error).__name__}: {error}"
    compiled(*tensors)
    torch.cuda.synchronize()
    return compare(d.cpu(), a.cpu().long() @ b.cpu().long().mT)


def compare(got: torch.Tensor, right: torch.Tensor) -> str:
    wrong = (got != right).nonzero().tolist()
    if not wrong:
        return EXACT
    first = tuple(wrong[0])
    return f"{WRONG}: D{wrong[0]} is {got[first].item()} where {right[first].item()} is due"


def attempt(call: Callable[[], object]) -> str:
    """What the call returns or raises, on one line."""
    try:
        text = str(call())
    except Exception as error:
        text = f"{type(error).__name__}: {error}"
    return " ".join(re.sub(r"\x1b\[[\d;]*m", "", text).split())


def first_fault(batches: list[Batch]) -> tuple[str, str] | None:
    """The first case that is not exact, and what it gives."""
    for batch in batches:
        for layouts in ("static", "dynamic"):
            if (got := attempt(partial(product, batch, layouts))) != EXACT:
                return f"{batch.name}, with {layouts} layouts,", got
    return None


def main() -> int:
    if not torch.cuda.is_available() or torch.cuda.get_device_capability() < (8, 0):
        print("CANNOT TELL: torch sees no GPU of compute capability 8.0 or later")
        return 125
    if fault := first_fault([ORDINARY]):
        print(f"CANNOT TELL: {fault[0]} gives {fault[1]:.300}")
        return 125
    if not (fault := first_fault(BROADCASTS)):
        print(f"RIGHT: {len(BROADCASTS)} broadcast batches give {EXACT}, with static and dynamic layouts")
        return 0
    case, got = fault
    if got.startswith((WRONG, REFUSED)):
        print(f"BUG: {case} gives {got:.300}; right is {EXACT}")
        return 1
    print(f"OTHER SYMPTOM: {case} gives {got:.300}; right is {EXACT}")
    return 125


if __name__ == "__main__":
    sys.exit(main())
