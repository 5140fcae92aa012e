# /// cutecheck
# title = "a sparse tcgen05 MMA refuses half of its legal values of N"
# dsl = ["<4.4.0", ">=4.8.0"]
# cuda = ">=12"
# gpu = "none"
# symptom = "N = 24 with M = 128 is refused"
# workaround = "round N up to a multiple of 16, or of 32 for two CTAs"
# diagnostic = [
#   "expects the N-mode to satisfy * <= N <= 256 and N % 16 == 0",
#   "expects the N-mode to satisfy * <= N <= 256 and N % 32 == 0",
# ]
# ///
"""The PTX manual and the operation's own docstring give N in steps of 8 for one CTA, and of 16 for two.

It takes only steps of 16 with M = 128, and of 32 for two CTAs. Control: N = 32.
"""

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
    from cutlass.cute.nvgpu import tcgen05, warp

    Major = (cute.nvgpu if hasattr(cute.nvgpu, "OperandMajorMode") else tcgen05).OperandMajorMode
    ONE, SMEM = tcgen05.CtaGroup.ONE, tcgen05.OperandSource.SMEM
    Op, TID = tcgen05.mma.MmaF16BF16SparseOp, warp.mma.SparseMetadataFormat.TID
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


def with_n(n: int) -> str:
    return compiled(
        lambda: Op(cutlass.Float16, cutlass.Float32, (128, n, 32), ONE, SMEM, Major.K, Major.K, TID)
    )


if (control := with_n(32)).startswith("ERROR"):
    end(125, f"CANNOT TELL: the control gives {control}")
if not (got := with_n(24)).startswith("ERROR"):
    end(0, "RIGHT: N = 24 is accepted")
if re.search("N-mode", got):
    end(1, f"BUG: N = 24 gives {got}")
end(125, f"OTHER SYMPTOM: {got}")
