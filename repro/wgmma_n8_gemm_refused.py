# /// cutecheck
# title = "cute.gemm refuses the DSL's own accumulator for a WGMMA with N = 8"
# upstream = "https://github.com/NVIDIA/cutlass/issues/3290"
# dsl = "<4.6.0"
# cuda = ">=12"
# gpu = "none"
# symptom = "an error: invalid layout of A/B/D"
# workaround = "use N = 16"
# diagnostic = "invalid layout of A/B/D"
# ///
"""cute.gemm issues one e4m3 WGMMA into an accumulator from make_fragment_C. It is compiled, and not run.

Control: m64n16k32.
Subject: m64n8k32.
"""

import os
import re
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

for inherited in [name for name in os.environ if name.startswith("CUTE_DSL_")]:
    del os.environ[inherited]
# Code for another target than this one is compiled but never loaded, so it needs no driver.
os.environ["CUTE_DSL_ARCH"] = "sm_89"

try:
    import cutlass
    import cutlass.cute as cute
    from cutlass.cute.nvgpu import warpgroup
    from cutlass.cute.runtime import make_fake_compact_tensor

    # OperandMajorMode moved from warpgroup to nvgpu in 4.5.
    Major = (cute.nvgpu if hasattr(cute.nvgpu, "OperandMajorMode") else warpgroup).OperandMajorMode
except Exception as error:
    print("CANNOT TELL: the DSL can't be imported:", *str(error).split())
    sys.exit(125)

SYMPTOM = "invalid layout of A/B/D"


def smem_tile(dtype: type[cutlass.Numeric], rows: int, k: int) -> cute.Tensor:
    atom = warpgroup.make_smem_layout_atom(warpgroup.SmemLayoutAtomKind.K_SW32, dtype)
    layout = cute.tile_to_shape(atom, (rows, k), (0, 1))
    pointer = cute.arch.alloc_smem(dtype, rows * k, 1024)
    return cute.make_tensor(cute.recast_ptr(pointer, layout.inner, dtype), layout.outer)


@cute.kernel
def multiply(mOut: cute.Tensor, n: cutlass.Constexpr) -> None:
    e4m3 = cutlass.Float8E4M3FN
    op = warpgroup.MmaF8Op(
        e4m3, e4m3, cutlass.Float32, (64, n, 32), warpgroup.OperandSource.SMEM, Major.K, Major.K
    )
    mma = cute.make_tiled_mma(op)
    tCrA = mma.make_fragment_A(mma.get_slice(0).partition_A(smem_tile(e4m3, 64, 32)))
    tCrB = mma.make_fragment_B(mma.get_slice(0).partition_B(smem_tile(e4m3, n, 32)))
    tCrC = mma.make_fragment_C(mma.partition_shape_C((64, n)))
    tCrC.fill(0)
    cute.gemm(mma, tCrC, tCrA, tCrB, tCrC)
    mOut[0] = tCrC[0]


@cute.jit
def launch(mOut: cute.Tensor, n: cutlass.Constexpr) -> None:
    multiply(mOut, n).launch(grid=(1, 1, 1), block=(128, 1, 1))


def ptx(n: int) -> str:
    out = make_fake_compact_tensor(cutlass.Float32, (1,))
    with tempfile.TemporaryDirectory() as folder:
        cute.compile(launch, out, n, options=f"--gpu-arch sm_90a --keep-ptx --dump-dir {folder}")
        return next(Path(folder).glob("*.ptx")).read_text()


def attempt(call: Callable[[], object]) -> str:
    """What the call returns or raises, on one line."""
    try:
        text = str(call())
    except Exception as error:
        text = f"{type(error).__name__}: {error}"
    return " ".join(re.sub(r"\x1b\[[\d;]*m", "", text).split())


def main() -> int:
    control = attempt(lambda: ptx(16))
    if "wgmma.mma_async.sync.aligned.m64n16k32" not in control:
        print(f"CANNOT TELL: N = 16 gives {control:.300}")
        return 125
    got = attempt(lambda: ptx(8))
    if SYMPTOM in got:
        print(f"BUG: N = 8 gives '{SYMPTOM}'; right is a wgmma m64n8k32")
        return 1
    if "wgmma.mma_async.sync.aligned.m64n8k32" in got:
        print("RIGHT: N = 8 compiles to a wgmma m64n8k32")
        return 0
    print(f"OTHER SYMPTOM: N = 8 gives {got:.300}; right is a wgmma m64n8k32")
    return 125


if __name__ == "__main__":
    sys.exit(main())
