# /// cutecheck
# title = "mma.sync is lost when D is another tensor than C"
# upstream = "https://github.com/NVIDIA/cutlass/issues/3689"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "the PTX holds no mma.sync, and D keeps what it held"
# workaround = "copy C into D, and pass D as both"
# ///
"""One warp issues a bf16 m16n8k16 mma.sync, through cute.gemm and through cute.mma_atom_call (from 4.4).

Control: D is C.
Subject: D is a tensor of its own. The bug shows while either call loses the instruction.
The PTX decides. Where there is a GPU it must agree: with A = B = 1 and C = 0, all 128 values of D are 16.
"""

import ctypes
import importlib.util
import os
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path


def card_major() -> int:
    """The first card's major compute capability, or 0 if there is none."""
    major = ctypes.c_int()
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return 0
    if driver.cuInit(0) == 0:
        driver.cuDeviceGetAttribute(ctypes.byref(major), 75, 0)
    return major.value


HAS_CARD = card_major() >= 8
for inherited in [name for name in os.environ if name.startswith("CUTE_DSL_")]:
    del os.environ[inherited]
if not HAS_CARD:
    # Code for another target than this one is compiled but never loaded, so it needs no driver.
    os.environ["CUTE_DSL_ARCH"] = "sm_89"

try:
    import cutlass
    import cutlass.cute as cute
    from cutlass.cute.nvgpu import warp
    from cutlass.cute.runtime import from_dlpack, make_fake_compact_tensor
except Exception as error:
    print("CANNOT TELL: the DSL can't be imported:", *str(error).split())
    sys.exit(125)

CALLS = [call for call in ("gemm", "mma_atom_call") if hasattr(cute, call)]
BEFORE = -7  # what D holds before the call
RIGHT = ("1 mma.sync", "16 in 128 values")
LOST = ("0 mma.sync", f"{BEFORE} in 128 values")


@cute.kernel
def multiply(
    mA: cute.Tensor, mB: cute.Tensor, mD: cute.Tensor, call: cutlass.Constexpr, separate: cutlass.Constexpr
) -> None:
    lane = cute.arch.thread_idx()[0]
    mma = cute.make_tiled_mma(warp.MmaF16BF16Op(cutlass.BFloat16, cutlass.Float32, (16, 8, 16)))
    rA = cute.make_rmem_tensor(mma.partition_shape_A((16, 16)), cutlass.BFloat16)  # (V, 1, 1)
    rB = cute.make_rmem_tensor(mma.partition_shape_B((8, 16)), cutlass.BFloat16)
    rC = rD = cute.make_rmem_tensor(mma.partition_shape_C((16, 8)), cutlass.Float32)
    cute.basic_copy(mA[lane, None], rA[None, 0, 0])
    cute.basic_copy(mB[lane, None], rB[None, 0, 0])
    rC.fill(0)
    if cutlass.const_expr(separate):
        rD = cute.make_fragment_like(rC)
        rD.fill(BEFORE)
    if cutlass.const_expr(call == "gemm"):
        cute.gemm(mma, rD, rA, rB, rC)
    else:
        cute.mma_atom_call(mma, rD[None, 0, 0], rA[None, 0, 0], rB[None, 0, 0], rC[None, 0, 0])
    cute.basic_copy(rD[None, 0, 0], mD[lane, None])


@cute.jit
def launch(
    mA: cute.Tensor, mB: cute.Tensor, mD: cute.Tensor, call: cutlass.Constexpr, separate: cutlass.Constexpr
) -> None:
    multiply(mA, mB, mD, call, separate).launch(grid=(1, 1, 1), block=(32, 1, 1))


def instructions(call: str, separate: bool) -> str:
    operands = ((cutlass.BFloat16, 8), (cutlass.BFloat16, 4), (cutlass.Float32, 4))
    tensors = [make_fake_compact_tensor(dtype, (32, values)) for dtype, values in operands]
    with tempfile.TemporaryDirectory() as folder:
        options = f"--gpu-arch sm_90a --keep-ptx --dump-dir {folder}"
        cute.compile(launch, *tensors, call, separate, options=options)
        ptx = next(Path(folder).glob("*.ptx")).read_text()
    return f"{ptx.count('mma.sync.aligned.m16n8k16')} mma.sync"


def can_launch() -> bool:
    if not HAS_CARD or not importlib.util.find_spec("torch"):
        return False
    import torch

    return torch.cuda.is_available()


def values_on_gpu(call: str, separate: bool) -> str:
    import torch

    a, b = (torch.ones(32, values, dtype=torch.bfloat16, device="cuda") for values in (8, 4))
    d = torch.full((32, 4), torch.nan, dtype=torch.float32, device="cuda")
    tensors = [from_dlpack(tensor) for tensor in (a, b, d)]
    cute.compile(launch, *tensors, call, separate)(*tensors)
    torch.cuda.synchronize()
    counts = Counter(f"{value:.9g}" for value in d.flatten().tolist())
    return ", ".join(f"{value} in {count} values" for value, count in counts.items())


def attempt(call: Callable[[], object]) -> str:
    """What the call returns or raises, on one line."""
    try:
        text = str(call())
    except Exception as error:
        text = f"{type(error).__name__}: {error}"
    return " ".join(re.sub(r"\x1b\[[\d;]*m", "", text).split())


def observe(call: str, separate: bool) -> tuple[str, ...]:
    """What the PTX holds, and then what the GPU gives, if there is one."""
    in_ptx = attempt(lambda: instructions(call, separate))
    return (in_ptx, attempt(lambda: values_on_gpu(call, separate))) if can_launch() else (in_ptx,)


def all_are(got: dict[str, tuple[str, ...]], *allowed: tuple[str, ...]) -> bool:
    return all(any(seen == one[: len(seen)] for one in allowed) for seen in got.values())


def describe(got: dict[str, tuple[str, ...]]) -> str:
    return ", and ".join(f"{call} gives {' and '.join(seen):.300}" for call, seen in got.items())


def main() -> int:
    control = {call: observe(call, separate=False) for call in CALLS}
    if not control or not all_are(control, RIGHT):
        print(f"CANNOT TELL: with D = C, {describe(control) or 'there is nothing to call'}")
        return 125
    got = {call: observe(call, separate=True) for call in CALLS}
    if all_are(got, RIGHT):
        print(f"RIGHT: with a separate D, {describe(got)}")
        return 0
    if all_are(got, RIGHT, LOST):
        print(f"BUG: with a separate D, {describe(got)}; right is {' and '.join(RIGHT)}")
        return 1
    print(f"OTHER SYMPTOM: with a separate D, {describe(got)}; right is {' and '.join(RIGHT)}")
    return 125


if __name__ == "__main__":
    sys.exit(main())
