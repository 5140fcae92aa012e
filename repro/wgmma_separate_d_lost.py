# /// cutecheck
# title = "a WGMMA accumulates into C when D is another tensor"
# upstream = "https://github.com/NVIDIA/cutlass/issues/3689"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "the PTX stores none of the wgmma's results, and D keeps what it held"
# workaround = "copy C into D, and pass D as both"
# ///
"""One warpgroup issues a bf16 m64n16k16 WGMMA, through cute.gemm and through cute.mma_atom_call (from 4.4).

Control: D is C.
Subject: D is a tensor of its own. The bug shows while either call leaves it unwritten. The linked report
is of the same fault in mma.sync. Here the instruction stays, so the test is whether its results are stored.
The PTX decides. On a GPU with WGMMA it must agree: with A = B = 1 and C = 0, all 1024 values of D are 16.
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


HAS_CARD = card_major() == 9
for inherited in [name for name in os.environ if name.startswith("CUTE_DSL_")]:
    del os.environ[inherited]
if not HAS_CARD:
    # Code for another target than this one is compiled but never loaded, so it needs no driver.
    os.environ["CUTE_DSL_ARCH"] = "sm_89"

try:
    import cutlass
    import cutlass.cute as cute
    from cutlass.cute.nvgpu import warpgroup
    from cutlass.cute.runtime import from_dlpack, make_fake_compact_tensor

    # OperandMajorMode moved from warpgroup to nvgpu in 4.5.
    Major = (cute.nvgpu if hasattr(cute.nvgpu, "OperandMajorMode") else warpgroup).OperandMajorMode
except Exception as error:
    print("CANNOT TELL: the DSL can't be imported:", *str(error).split())
    sys.exit(125)

CALLS = [call for call in ("gemm", "mma_atom_call") if hasattr(cute, call)]
BEFORE = -7  # what D holds before the call
RIGHT = ("a wgmma with 8 of 8 results stored", "16 in 1024 values")
LOST = ("a wgmma with 0 of 8 results stored", f"{BEFORE} in 1024 values")


def tile_of_ones(rows: int) -> cute.Tensor:
    """A (rows, 16) tile in shared memory. Each of the 128 threads fills its share."""
    pointer = cute.arch.alloc_smem(cutlass.BFloat16, rows * 16, 1024)
    shares = cute.make_tensor(pointer, cute.make_layout((rows // 8, 128)))
    shares[None, cute.arch.thread_idx()[0]].fill(1)
    atom = warpgroup.make_smem_layout_atom(warpgroup.SmemLayoutAtomKind.K_SW32, cutlass.BFloat16)
    layout = cute.tile_to_shape(atom, (rows, 16), (0, 1))
    return cute.make_tensor(cute.recast_ptr(pointer, layout.inner, cutlass.BFloat16), layout.outer)


def fence_async_proxy() -> None:
    """Let WGMMA see this thread's writes to shared memory. 4.3 takes enums, not strings."""
    if hasattr(cutlass, "__version__"):
        cute.arch.fence_proxy("async.shared", space="cta")
    else:
        cute.arch.fence_proxy(cute.arch.ProxyKind.async_shared, space=cute.arch.SharedSpace.shared_cta)


@cute.kernel
def multiply(mD: cute.Tensor, call: cutlass.Constexpr, separate: cutlass.Constexpr) -> None:
    smem = warpgroup.OperandSource.SMEM
    op = warpgroup.MmaF16BF16Op(cutlass.BFloat16, cutlass.Float32, (64, 16, 16), smem, Major.K, Major.K)
    mma = cute.make_tiled_mma(op)
    rA = mma.make_fragment_A(mma.get_slice(0).partition_A(tile_of_ones(64)))  # (descriptor, 1, 1)
    rB = mma.make_fragment_B(mma.get_slice(0).partition_B(tile_of_ones(16)))
    rC = rD = mma.make_fragment_C(mma.partition_shape_C((64, 16)))  # (V, 1, 1)
    rC.fill(0)
    if cutlass.const_expr(separate):
        rD = cute.make_fragment_like(rC)
        rD.fill(BEFORE)
    fence_async_proxy()
    cute.arch.sync_threads()  # the tiles are whole before any warp's WGMMA reads them
    mma.set(warpgroup.Field.ACCUMULATE, True)
    warpgroup.fence()
    if cutlass.const_expr(call == "gemm"):
        cute.gemm(mma, rD, rA, rB, rC)
    else:
        cute.mma_atom_call(mma, rD[None, 0, 0], rA[None, 0, 0], rB[None, 0, 0], rC[None, 0, 0])
    warpgroup.commit_group()
    warpgroup.wait_group(0)
    cute.basic_copy(rD[None, 0, 0], mD[cute.arch.thread_idx()[0], None])


@cute.jit
def launch(mD: cute.Tensor, call: cutlass.Constexpr, separate: cutlass.Constexpr) -> None:
    multiply(mD, call, separate).launch(grid=(1, 1, 1), block=(128, 1, 1))


def instructions(call: str, separate: bool) -> str:
    d = make_fake_compact_tensor(cutlass.Float32, (128, 8))
    with tempfile.TemporaryDirectory() as folder:
        cute.compile(launch, d, call, separate, options=f"--gpu-arch sm_90a --keep-ptx --dump-dir {folder}")
        ptx = next(Path(folder).glob("*.ptx")).read_text()
    wgmma = re.search(r"wgmma\.mma_async\S+\s+\{(.*?)\}(.*)", ptx, re.DOTALL)
    if not wgmma:
        return "no wgmma"
    results = registers(wgmma[1])
    return f"a wgmma with {len(results & stored_registers(wgmma[2]))} of {len(results)} results stored"


def registers(ptx: str) -> set[str]:
    return set(re.findall(r"%\w+", ptx))


def stored_registers(ptx: str) -> set[str]:
    """Those whose values reach global memory, directly or through moves."""
    stored = registers(" ".join(re.findall(r"st\.global[^,]*,([^;]*)", ptx)))
    for target, source in reversed(re.findall(r"mov\.\w+\s+(\{.*?\}|%\w+),([^;]*)", ptx)):
        if registers(target) & stored:
            stored |= registers(source)
    return stored


def can_launch() -> bool:
    if not HAS_CARD or not importlib.util.find_spec("torch"):
        return False
    import torch

    return torch.cuda.is_available()


def values_on_gpu(call: str, separate: bool) -> str:
    import torch

    d = torch.full((128, 8), torch.nan, dtype=torch.float32, device="cuda")
    mD = from_dlpack(d)
    cute.compile(launch, mD, call, separate)(mD)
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
