# /// cutecheck
# title = "tcgen05 MMAs that the PTX manual forbids are accepted"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "one of them compiles"
# workaround = "hold the shape, types and options to the PTX manual's rules yourself"
# ///
"""These options are bits of a descriptor, which ptxas can't check, so only the DSL can refuse them.

The rules are those of the PTX manual's "Matrix Shape" and "Transpose and Negate operations".
Control: an i8 MMA with N = 48.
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
    ONE, SMEM = tcgen05.CtaGroup.ONE, tcgen05.OperandSource.SMEM
    K_MAJOR = (ONE, SMEM, Major.K, Major.K)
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


def multiply(op: Any, negate: bool = False) -> None:
    mma, (m, n, k) = cute.make_tiled_mma(op), op.shape_mnk
    start, operands = cute.arch.alloc_smem(op.a_dtype, 8192, 1024), []
    for make in (blackwell_helpers.make_smem_layout_a, blackwell_helpers.make_smem_layout_b):
        tile = make(mma, (m, n, k), op.a_dtype, 1)
        operands.append(cute.make_tensor(cute.recast_ptr(start, tile.inner), tile.outer)[None, None, None, 0])
    tD = mma.make_fragment_C(mma.partition_shape_C((m, n)))
    mma.set(tcgen05.Field.NEGATE_A, negate)
    cute.gemm(mma, tD, mma.make_fragment_A(operands[0]), mma.make_fragment_B(operands[1]), tD)


def integers(n: int) -> Any:
    return tcgen05.MmaI8Op(cutlass.Int8, (128, n, 32), *K_MAJOR)


FORBIDDEN = {
    "i8 with N = 40": lambda: multiply(integers(40)),
    "i8 with a negated A": lambda: multiply(integers(48), negate=True),
    "bf16 summed in f16": lambda: multiply(
        tcgen05.MmaF16BF16Op(cutlass.BFloat16, cutlass.Float16, (128, 48, 16), *K_MAJOR)
    ),
    "a transposed 8-bit B with N = 8": lambda: cute.make_tiled_mma(
        tcgen05.MmaMXF8Op(cutlass.Float8E5M2, (128, 8, 32), ONE, SMEM, Major.K, Major.MN)
    ),
    "K = 96 on sm_100a": lambda: cute.make_tiled_mma(tcgen05.mma.SM103MmaMXF4Op((128, 48, 96), ONE, SMEM)),
}

if "tcgen05.mma" not in (control := compiled(lambda: multiply(integers(48)))):
    end(125, f"CANNOT TELL: the control gives {control}")
if accepted := [name for name, body in FORBIDDEN.items() if not compiled(body).startswith("ERROR")]:
    end(1, f"BUG: it accepts {'; '.join(accepted)}; right is an error")
end(0, "RIGHT: each is refused")
