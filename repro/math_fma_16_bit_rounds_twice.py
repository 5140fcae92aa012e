# /// cutecheck
# title = "cute.math.fma of 16-bit floats rounds twice"
# dsl = ">=4.6.0"
# cuda = ">=12"
# gpu = "none"
# symptom = "the PTX has fma.rn.f32 and a conversion, in place of fma.rn.f16"
# workaround = "call cute.arch.fma_f16 for Float16, or work in Float32"
# ///
"""A fused multiply-add rounds once. Through f32, fma(96, 1 + 2**-10, -2**-24) in Float16 first loses the
addend, which leaves a tie, and gives 96.125. Right is 96.0625, as from `cute.arch.fma_f16`.

Control: in Float32 it is one fma.
Subject: in Float16.
"""

import os
import re
import sys
import tempfile
from pathlib import Path
from typing import NoReturn

# Code for another target than this one is compiled but never loaded, so it needs no driver.
os.environ["CUTE_DSL_ARCH"] = "sm_89"


def end(status: int, line: str) -> NoReturn:
    print(*re.sub(r"\x1b\[[\d;]*m", "", line).split()[:120])
    sys.exit(status)


try:
    import cutlass
    import cutlass.cute as cute
    from cutlass.cute.runtime import make_fake_compact_tensor
except Exception as error:
    end(125, f"CANNOT TELL: the DSL can't be imported: {error}")


@cute.kernel
def kernel(mData: cute.Tensor, name: cutlass.Constexpr) -> None:
    mData[0] = getattr(cute.math, name)(mData[1], mData[2], mData[3])


@cute.jit
def launch(mData: cute.Tensor, name: cutlass.Constexpr) -> None:
    kernel(mData, name).launch(grid=(1, 1, 1), block=(32, 1, 1))


def ptx(name: object, dtype: type = cutlass.Float16, target: str = "sm_90a") -> str:
    """Or the error."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            options = f"--gpu-arch {target} --keep-ptx --dump-dir {folder}"
            cute.compile(launch, make_fake_compact_tensor(dtype, (4,)), name, options=options)
        except Exception as error:
            return f"{type(error).__name__}: {error}"
        return next(Path(folder).glob("*.ptx")).read_text()


if not re.search(r"fma\.rn\.f32", control := ptx("fma", cutlass.Float32)):
    end(125, f"CANNOT TELL: the control gives {control}")
got = ptx("fma")
if re.search(r"fma\.rn\.f32", got):
    end(1, "BUG: it is fma.rn.f32, and then rounded again; right is fma.rn.f16")
if not re.search(r"fma\.rn\.f(16|64)", got):
    end(125, f"OTHER SYMPTOM: got {got}")
end(0, "RIGHT: it rounds once")
