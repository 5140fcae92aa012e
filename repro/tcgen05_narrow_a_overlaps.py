# /// cutecheck
# title = "the K blocks of a 4-bit or 6-bit A overlap in tensor memory"
# dsl = ">=4.5.0"
# cuda = ">=12"
# gpu = "none"
# symptom = "the second K block starts 4 columns on"
# workaround = "use an 8-bit type for an A in tensor memory"
# ///
"""For kind::mxf8f6f4, the PTX manual gives each element of A a byte in tensor memory.

So 32 elements are 8 columns, whatever their type. make_fragment_A packs them as 4 bits each.
Control: e4m3.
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
    from cutlass.cute.nvgpu import tcgen05
    from cutlass.utils import blackwell_helpers

    Major = (cute.nvgpu if hasattr(cute.nvgpu, "OperandMajorMode") else tcgen05).OperandMajorMode
    Op = tcgen05.MmaMXF8F6F4Op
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


def second_block(dtype: Any) -> str:
    """Its column, or the error."""

    def multiply() -> None:
        one, tmem = tcgen05.CtaGroup.ONE, tcgen05.OperandSource.TMEM
        mma = cute.make_tiled_mma(Op(dtype, cutlass.Float8E5M2, (128, 8, 32), one, tmem, Major.K, Major.K))
        tA = mma.make_fragment_A(mma.partition_shape_A((128, 64)))
        tile = blackwell_helpers.make_smem_layout_b(mma, (128, 8, 32), cutlass.Float8E5M2, 1)
        start = cute.recast_ptr(cute.arch.alloc_smem(cutlass.Float8E5M2, 256, 1024), tile.inner)
        tB = mma.make_fragment_B(cute.make_tensor(start, tile.outer))
        tD = mma.make_fragment_C(mma.partition_shape_C((128, 8)))
        cute.gemm(mma, tD, tA[None, None, 1], tB[None, None, 0, 0], tD)

    ptx = compiled(multiply)
    register = re.search(r"tcgen05\.mma\S+\s+\[%\w+\],\s*\[(%\w+)\]", ptx)
    column = register and re.search(rf"mov\.\w+\s+{register[1]}, (\d+);", ptx)
    return column[1] if column else ptx


if (control := second_block(cutlass.Float8E4M3FN)) != "8":
    end(125, f"CANNOT TELL: the control gives {control}")
got = {second_block(cutlass.Float4E2M1FN), second_block(cutlass.Float6E2M3FN)}
if "4" in got:
    end(1, "BUG: the second K block starts 4 columns on; right is 8")
if got == {"8"}:
    end(0, "RIGHT: the second K block starts 8 columns on")
end(125, f"OTHER SYMPTOM: {got}")
