# /// cutecheck
# title = "cute.arch.prefetch does not compile for a GPU before Hopper"
# dsl = ">=4.6.0"
# cuda = ">=12"
# gpu = "none"
# symptom = "libNVVM says: unsupported operation"
# workaround = "prefetch only when compiling for sm_90 or later"
# diagnostic = "extra log: Error: unsupported operation"
# ///
"""The PTX manual has `prefetch.global.L2` from sm_20 on, and the docstring names no limit.

Control: compiled for sm_90a.
Subject: compiled for sm_80.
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
def kernel(mData: cute.Tensor, level: cutlass.Constexpr) -> None:
    cute.arch.nvvm_wrappers.prefetch(mData.iterator.llvm_ptr, cache_level=level)


@cute.jit
def launch(mData: cute.Tensor, level: cutlass.Constexpr) -> None:
    kernel(mData, level).launch(grid=(1, 1, 1), block=(32, 1, 1))


def ptx(level: object, dtype: type = cutlass.Float32, target: str = "sm_90a") -> str:
    """Or the error."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            options = f"--gpu-arch {target} --keep-ptx --dump-dir {folder}"
            cute.compile(launch, make_fake_compact_tensor(dtype, (4,)), level, options=options)
        except Exception as error:
            return f"{type(error).__name__}: {error}"
        return next(Path(folder).glob("*.ptx")).read_text()


if not re.search(r"prefetch\S*\.L2", control := ptx("L2")):
    end(125, f"CANNOT TELL: the control gives {control}")
got = ptx("L2", target="sm_80")
if re.search(r"unsupported operation|log: NVVM backend", got):
    end(1, "BUG: libNVVM refuses it for sm_80; right is prefetch.global.L2")
if not re.search(r"prefetch\S*\.L2", got):
    end(125, f"OTHER SYMPTOM: got {got}")
end(0, "RIGHT: it is a prefetch")
