# /// cutecheck
# title = "a transposed tf32 operand of tcgen05 gets a swizzle that the instruction can't read"
# dsl = ">=4.6.0"
# cuda = ">=12"
# gpu = "none"
# symptom = "it compiles, with the 64-byte swizzle in B's descriptor"
# workaround = "give a transposed tf32 operand an extent that is a multiple of 32"
# ///
"""The PTX manual allows a transposed 32-bit operand only under the 128-byte swizzle with 32-byte atoms.

With N = 16, make_smem_layout_b chooses the 64-byte swizzle, so the MMA must be refused.
Control: N = 32, where it chooses the right one.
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


def multiply(op: Any) -> None:
    mma, (m, n, k) = cute.make_tiled_mma(op), op.shape_mnk
    start, operands = cute.arch.alloc_smem(op.a_dtype, 8192, 1024), []
    for make in (blackwell_helpers.make_smem_layout_a, blackwell_helpers.make_smem_layout_b):
        tile = make(mma, (m, n, k), op.a_dtype, 1)
        operands.append(cute.make_tensor(cute.recast_ptr(start, tile.inner), tile.outer)[None, None, None, 0])
    tD = mma.make_fragment_C(mma.partition_shape_C((m, n)))
    cute.gemm(mma, tD, mma.make_fragment_A(operands[0]), mma.make_fragment_B(operands[1]), tD)


def swizzles(n: int) -> set[int] | str:
    """The top three bits of each descriptor: 1 is the legal swizzle, 4 is 64 bytes, and A's is 6."""
    ptx = compiled(lambda: multiply(tcgen05.MmaTF32Op((128, n, 8), ONE, SMEM, Major.K, Major.MN)))
    return ptx if ptx.startswith("ERROR") else {int(x) % 2**64 >> 61 for x in re.findall(r"-?\d{19}", ptx)}


if (control := swizzles(32)) != {1, 6}:
    end(125, f"CANNOT TELL: the control gives {control}")
if (got := swizzles(16)) == {4, 6}:
    end(1, "BUG: it compiles, with the 64-byte swizzle in B's descriptor; right is an error")
if isinstance(got, str):
    end(0, f"RIGHT: {got}")
end(125, f"OTHER SYMPTOM: the swizzles are {got}; right is an error")
