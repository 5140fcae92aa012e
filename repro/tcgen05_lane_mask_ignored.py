# /// cutecheck
# title = "a tcgen05 MMA ignores Field.DISABLE_OUTPUT_LANE"
# dsl = ">=4.6.0,<4.8.0"
# cuda = ">=12"
# gpu = "none"
# symptom = "the mask is not in the PTX"
# ///
"""The field is the instruction's disable-output-lane operand. Control: the MMA compiles without it."""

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
    from cutlass.utils import blackwell_helpers

    Major = (cute.nvgpu if hasattr(cute.nvgpu, "OperandMajorMode") else tcgen05).OperandMajorMode
    ONE, SMEM = tcgen05.CtaGroup.ONE, tcgen05.OperandSource.SMEM
    MASK_FIELD = tcgen05.Field.DISABLE_OUTPUT_LANE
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


def multiply(op: Any, mask: Any) -> None:
    mma, (m, n, k) = cute.make_tiled_mma(op), op.shape_mnk
    start, operands = cute.arch.alloc_smem(op.a_dtype, 8192, 1024), []
    for make in (blackwell_helpers.make_smem_layout_a, blackwell_helpers.make_smem_layout_b):
        tile = make(mma, (m, n, k), op.a_dtype, 1)
        operands.append(cute.make_tensor(cute.recast_ptr(start, tile.inner), tile.outer)[None, None, None, 0])
    tD = mma.make_fragment_C(mma.partition_shape_C((m, n)))
    if mask:
        mma.set(MASK_FIELD, mask)
    cute.gemm(mma, tD, mma.make_fragment_A(operands[0]), mma.make_fragment_B(operands[1]), tD)


def masked(mask: Any) -> str:
    return compiled(lambda: multiply(tcgen05.MmaTF32Op((128, 32, 8), ONE, SMEM, Major.K, Major.K), mask))


if "tcgen05.mma" not in (control := masked(None)):
    end(125, f"CANNOT TELL: the control gives {control}")
if (got := masked((123456789, 0, 0, 0))).startswith("ERROR"):
    end(125, f"OTHER SYMPTOM: {got}")
if "123456789" not in got:
    end(1, "BUG: the mask 123456789 is not in the PTX, so every lane is written")
end(0, "RIGHT: the mask is in the PTX")
