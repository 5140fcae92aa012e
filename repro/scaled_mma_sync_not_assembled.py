# /// cutecheck
# title = "ptxas rejects the DSL's block-scaled mma.sync"
# upstream = "https://github.com/NVIDIA/cutlass/issues/3227"
# dsl = ">=4.4.0,<4.5.1"
# cuda = ">=12"
# gpu = "none"
# symptom = "Unexpected instruction types specified for '_mma'"
# diagnostic = "Unexpected instruction types specified for '_mma'"
# ///
"""The instruction is legal for sm_120a. Control: the same kernel without it."""

import os
import re
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

# Code for another target than this one is compiled but never loaded, so it needs no driver.
os.environ["CUTE_DSL_ARCH"] = "sm_89"


def end(status: int, line: str) -> NoReturn:
    print(*re.sub(r"\x1b\[[\d;]*m", "", line)[:600].split())
    sys.exit(status)


try:
    import cutlass
    import cutlass.cute as cute
    from cutlass.cute.nvgpu.warp.mma import Field, MmaMXF4NVF4Op
except Exception as error:
    end(125, f"CANNOT TELL: {error!r}")


@cute.kernel
def kernel(body: cutlass.Constexpr) -> None:
    body()


@cute.jit
def launch(body: cutlass.Constexpr) -> None:
    kernel(body).launch(grid=(1, 1, 1), block=(128, 1, 1))


def compiled(body: Callable[[], Any], target: str = "sm_100a") -> str:
    """The PTX, or the error."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            cute.compile(launch, body, options=f"--gpu-arch {target} --keep-ptx --dump-dir {folder}")
        except Exception as error:
            return f"ERROR {error}"
        return next(Path(folder).glob("*.ptx")).read_text()


def multiply(issued: bool) -> None:
    e2m1, scale = cutlass.Float4E2M1FN, cutlass.Float8E4M3FN
    mma = cute.make_tiled_mma(MmaMXF4NVF4Op(e2m1, cutlass.Float32, scale))
    rA = cute.make_rmem_tensor(mma.partition_shape_A((16, 64)), e2m1)
    rB = cute.make_rmem_tensor(mma.partition_shape_B((8, 64)), e2m1)
    rC = cute.make_rmem_tensor(mma.partition_shape_C((16, 8)), cutlass.Float32)
    rScales = cute.make_rmem_tensor((4,), scale)
    for registers in (rA, rB, rC, rScales):
        cute.recast_tensor(registers, cutlass.Int32).fill(1)
    mma.set(Field.SFA, rScales.iterator)
    mma.set(Field.SFB, rScales.iterator)
    if issued:
        cute.gemm(mma, rC, rA, rB, rC)
    cute.printf(rC[0])


if (control := compiled(lambda: multiply(False), "sm_120a")).startswith("ERROR"):
    end(125, f"CANNOT TELL: the control gives {control}")
if not (got := compiled(lambda: multiply(True), "sm_120a")).startswith("ERROR"):
    end(0, "RIGHT: the MMA is accepted")
if re.search("Unexpected instruction types", got):
    end(1, f"BUG: the MMA gives {got}")
end(125, f"OTHER SYMPTOM: {got}")
