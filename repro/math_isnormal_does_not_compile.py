# /// cutecheck
# title = "cute.math.isnormal does not compile in a kernel"
# dsl = ">=4.6.0"
# cuda = ">=12"
# gpu = "none"
# symptom = "libNVVM fails"
# workaround = "use isfinite, and compare the magnitude with the smallest normal number"
# diagnostic = "for op: math.isnormal"
# ///
"""It is documented beside `isnan`, `isinf` and `isfinite`, which work.

Control: isfinite.
Subject: isnormal.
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
    mData[0] = cutlass.Float32(cutlass.Boolean(getattr(cute.math, name)(mData[1])))


@cute.jit
def launch(mData: cute.Tensor, name: cutlass.Constexpr) -> None:
    kernel(mData, name).launch(grid=(1, 1, 1), block=(32, 1, 1))


def ptx(name: object, dtype: type = cutlass.Float32, target: str = "sm_90a") -> str:
    """Or the error."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            options = f"--gpu-arch {target} --keep-ptx --dump-dir {folder}"
            cute.compile(launch, make_fake_compact_tensor(dtype, (4,)), name, options=options)
        except Exception as error:
            return f"{type(error).__name__}: {error}"
        return next(Path(folder).glob("*.ptx")).read_text()


if not re.search(r"st\.global", control := ptx("isfinite")):
    end(125, f"CANNOT TELL: the control gives {control}")
got = ptx("isnormal")
if re.search(r"NVVM.*fail", got):
    end(1, "BUG: libNVVM fails on isnormal; right is a test of the value's class")
if not re.search(r"st\.global", got):
    end(125, f"OTHER SYMPTOM: got {got}")
end(0, "RIGHT: it compiles")
