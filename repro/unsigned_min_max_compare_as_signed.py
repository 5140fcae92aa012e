# /// cutecheck
# title = "warp_redux_sync, atomic_min and atomic_max compare unsigned values as signed"
# dsl = ">=4.4.0,<4.5.0"
# cuda = ">=12"
# gpu = "none"
# symptom = "the PTX has redux.sync.max.s32 for Uint32"
# workaround = "keep the values below 2**31, and compare them as Int32"
# ///
"""Uint32 is among the types that the docstring lists for `max`.

Control: Int32.
Subject: Uint32.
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
def kernel(mData: cute.Tensor, element: cutlass.Constexpr) -> None:
    mData[0] = cutlass.Int32(cute.arch.warp_redux_sync(element(mData[1]), "max"))


@cute.jit
def launch(mData: cute.Tensor, element: cutlass.Constexpr) -> None:
    kernel(mData, element).launch(grid=(1, 1, 1), block=(32, 1, 1))


def ptx(element: object, dtype: type = cutlass.Int32, target: str = "sm_90a") -> str:
    """Or the error."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            options = f"--gpu-arch {target} --keep-ptx --dump-dir {folder}"
            cute.compile(launch, make_fake_compact_tensor(dtype, (4,)), element, options=options)
        except Exception as error:
            return f"{type(error).__name__}: {error}"
        return next(Path(folder).glob("*.ptx")).read_text()


if not re.search(r"max\.s32", control := ptx(cutlass.Int32)):
    end(125, f"CANNOT TELL: the control gives {control}")
got = ptx(cutlass.Uint32)
if re.search(r"max\.s32", got):
    end(1, "BUG: it is redux.sync.max.s32; right is .u32")
if not re.search(r"max\.u32", got):
    end(125, f"OTHER SYMPTOM: got {got}")
end(0, "RIGHT: it is redux.sync.max.u32")
