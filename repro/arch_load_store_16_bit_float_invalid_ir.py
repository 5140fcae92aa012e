# /// cutecheck
# title = "cute.arch.load and store of a 16-bit float build invalid IR"
# upstream = "https://github.com/NVIDIA/cutlass/issues/3266"
# dsl = ">=4.4.0"
# cuda = ">=12"
# gpu = "none"
# symptom = "IR verification fails at nvvm.load.ext or nvvm.store.ext"
# workaround = "load and store the bits as Int16"
# diagnostic = "Unsupported FP type for Ext*Op"
# ///
"""Both take any scalar type, by their docstrings, and a 16-bit integer works.

Control: a load and a store of Int16.
Subject: the same of BFloat16.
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
    value = cute.arch.load(mData.iterator.llvm_ptr, element)
    cute.arch.store((mData.iterator + 1).llvm_ptr, value)


@cute.jit
def launch(mData: cute.Tensor, element: cutlass.Constexpr) -> None:
    kernel(mData, element).launch(grid=(1, 1, 1), block=(32, 1, 1))


def ptx(element: object, dtype: type = cutlass.Float32, target: str = "sm_90a") -> str:
    """Or the error."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            options = f"--gpu-arch {target} --keep-ptx --dump-dir {folder}"
            cute.compile(launch, make_fake_compact_tensor(dtype, (4,)), element, options=options)
        except Exception as error:
            return f"{type(error).__name__}: {error}"
        return next(Path(folder).glob("*.ptx")).read_text()


if not re.search(r"ld\.global\.\w16", control := ptx(cutlass.Int16, cutlass.Int16)):
    end(125, f"CANNOT TELL: the control gives {control}")
got = ptx(cutlass.BFloat16, cutlass.BFloat16)
if re.search(r"nvvm\.(load|store)\.ext", got):
    end(1, "BUG: BFloat16 gives invalid IR; right is a 16-bit load and store")
if not re.search(r"ld\.global\.\w16", got):
    end(125, f"OTHER SYMPTOM: got {got}")
end(0, "RIGHT: BFloat16 is loaded and stored")
