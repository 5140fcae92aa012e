# /// cutecheck
# title = "block-scaled tcgen05 MMAs, and copies into tensor memory, are refused for sm_110a"
# upstream = "https://github.com/NVIDIA/cutlass/issues/3283"
# dsl = "<4.6.0"
# cuda = ">=12"
# gpu = "none"
# symptom = "the operation says that it expects another arch"
# diagnostic = [
#   "expects arch to be one of ... but got *sm_101",
#   "expects arch to be one of ... but got *sm_110",
# ]
# ///
"""The PTX manual gives sm_110a both. CUDA 12 calls it sm_101a. Control: a tf32 MMA for that target."""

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
    from cutlass.cute.nvgpu import tcgen05

    Major = (cute.nvgpu if hasattr(cute.nvgpu, "OperandMajorMode") else tcgen05).OperandMajorMode
    ONE, SMEM = tcgen05.CtaGroup.ONE, tcgen05.OperandSource.SMEM
    THOR = "sm_101a" if getattr(getattr(cutlass, "CUDA_VERSION", None), "major", 12) == 12 else "sm_110a"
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


def plain() -> None:
    tcgen05.MmaTF32Op((128, 32, 8), ONE, SMEM, Major.K, Major.K)


def scaled() -> None:
    tcgen05.MmaMXF4Op((128, 32, 64), ONE, SMEM)
    tcgen05.Cp4x32x128bOp(ONE)


if (control := compiled(plain, THOR)).startswith("ERROR"):
    end(125, f"CANNOT TELL: the control gives {control}")
if not (got := compiled(scaled, THOR)).startswith("ERROR"):
    end(0, "RIGHT: the pair of operations is accepted")
if re.search("expects arch", got):
    end(1, f"BUG: the pair of operations gives {got}")
end(125, f"OTHER SYMPTOM: {got}")
