# /// cutecheck
# title = "a WGMMA with A in registers accepts an MN-major A, and ignores the mode"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "it compiles, to the same wgmma as a K-major A"
# workaround = "lay A's registers out K-major, or keep A in shared memory"
# ///
"""wgmma can transpose an operand only in shared memory, so an MN-major A in registers must be refused.

Control: f16 m64n16k16 with a K-major A in registers.
Subject: the same with an MN-major A.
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

# The errors by which the DSL rejects an input on purpose.
REFUSAL = re.compile(r"\w*(Value|Type|NotImplemented|MLIR|Op|UserCode)Error:")


def smem_tile(dtype: type[cutlass.Numeric], rows: int, k: int) -> cute.Tensor:
    atom = warpgroup.make_smem_layout_atom(warpgroup.SmemLayoutAtomKind.K_SW32, dtype)
    layout = cute.tile_to_shape(atom, (rows, k), (0, 1))
    pointer = cute.arch.alloc_smem(dtype, rows * k, 1024)
    return cute.make_tensor(cute.recast_ptr(pointer, layout.inner, dtype), layout.outer)


@cute.kernel
def multiply(mOut: cute.Tensor, a_major: cutlass.Constexpr) -> None:
    f16, registers = cutlass.Float16, warpgroup.OperandSource.RMEM
    op = warpgroup.MmaF16BF16Op(f16, cutlass.Float32, (64, 16, 16), registers, a_major, Major.K)
    mma = cute.make_tiled_mma(op)
    tCrA = cute.make_rmem_tensor(mma.partition_shape_A((64, 16)), f16)
    tCrB = mma.make_fragment_B(mma.get_slice(0).partition_B(smem_tile(f16, 16, 16)))
    tCrC = mma.make_fragment_C(mma.partition_shape_C((64, 16)))
    tCrA.fill(1)
    tCrC.fill(0)
    cute.gemm(mma, tCrC, tCrA, tCrB, tCrC)
    mOut[0] = tCrC[0]


@cute.jit
def launch(mOut: cute.Tensor, a_major: cutlass.Constexpr) -> None:
    multiply(mOut, a_major).launch(grid=(1, 1, 1), block=(128, 1, 1))


def wgmma(a_major: object) -> str:
    out = make_fake_compact_tensor(cutlass.Float32, (1,))
    with tempfile.TemporaryDirectory() as folder:
        cute.compile(launch, out, a_major, options=f"--gpu-arch sm_90a --keep-ptx --dump-dir {folder}")
        ptx = next(Path(folder).glob("*.ptx")).read_text()
    return " ".join(re.findall(r"wgmma\.mma_async[^;]*", ptx)) or "no wgmma"


def attempt(call: Callable[[], object]) -> str:
    """What the call returns or raises, on one line."""
    try:
        text = str(call())
    except Exception as error:
        text = f"{type(error).__name__}: {error}"
    return " ".join(re.sub(r"\x1b\[[\d;]*m", "", text).split())


def main() -> int:
    control = attempt(lambda: wgmma(Major.K))
    if not control.startswith("wgmma.mma_async.sync.aligned.m64n16k16"):
        print(f"CANNOT TELL: a K-major A gives {control:.300}")
        return 125
    got = attempt(lambda: wgmma(Major.MN))
    if REFUSAL.match(got):
        print(f"RIGHT: an MN-major A gives {got:.300}")
        return 0
    if got == control:
        print(f"BUG: an MN-major A compiles just as a K-major one, to {got}; right is an error")
        return 1
    print(f"OTHER SYMPTOM: an MN-major A gives {got:.300}; right is an error")
    return 125


if __name__ == "__main__":
    sys.exit(main())
