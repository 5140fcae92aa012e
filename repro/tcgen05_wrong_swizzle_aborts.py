# /// cutecheck
# title = "a tcgen05 MMA aborts the compiler when a 16-bit operand has tf32's swizzle"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "the process ends with SIGABRT"
# workaround = "use the plain 128-byte swizzle, MN_SW128"
# diagnostic = "std::bad_variant_access ... compiler.py*, line * in compile"
# lookalike = [
#   "std::bad_variant_access",
#   "wrong index for variant",
#   "Fatal Python error: Aborted ... in compile",
# ]
# ///
"""The 128-byte swizzle with 32-byte atoms is for 32-bit operands alone, so f16 under it must be refused.

Control: the plain 128-byte swizzle.
"""

import os
import re
import signal
import subprocess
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


def multiply(kind: str) -> None:
    f16 = cutlass.Float16
    mma = cute.make_tiled_mma(tcgen05.MmaF16BF16Op(f16, f16, (128, 128, 16), ONE, SMEM, Major.MN, Major.MN))
    atom = tcgen05.make_smem_layout_atom(tcgen05.SmemLayoutAtomKind[kind], f16)
    tile = tcgen05.tile_to_mma_shape(atom, ((128, 16), 1, 1), order=(1, 2))
    sX = cute.make_tensor(cute.recast_ptr(cute.arch.alloc_smem(f16, 2048, 1024), tile.inner), tile.outer)
    tD = mma.make_fragment_C(mma.partition_shape_C((128, 128)))
    cute.gemm(mma, tD, mma.make_fragment_A(sX), mma.make_fragment_B(sX), tD)


if sys.argv[1:]:
    print(compiled(lambda: multiply("MN_SW128_32B")))
    sys.exit()
if "tcgen05.mma" not in (control := compiled(lambda: multiply("MN_SW128"))):
    end(125, f"CANNOT TELL: the control gives {control}")
child = subprocess.run([sys.executable, __file__, "subject"], capture_output=True, text=True)
if child.returncode == -signal.SIGABRT:
    end(1, f"BUG: the process ends with SIGABRT: {child.stderr}; right is an error")
if child.stdout.startswith("ERROR"):
    end(0, f"RIGHT: {child.stdout}")
end(125, f"OTHER SYMPTOM: status {child.returncode}: {child.stdout}")
