# /// cutecheck
# title = "cute.arch.red does not compile with its default ordering"
# dsl = ">=4.6.0"
# cuda = ">=12"
# gpu = "none"
# symptom = "libNVVM says: Invalid memory model ordering"
# workaround = "pass sem=\"relaxed\""
# diagnostic = "Invalid memory model ordering for nvvm.red"
# ///
"""`sem` is optional, and PTX's `red` is relaxed where none is given.

Control: sem="relaxed".
Subject: sem=None, the default.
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
def kernel(mData: cute.Tensor, sem: cutlass.Constexpr) -> None:
    cute.arch.red(mData.iterator.llvm_ptr, mData[1], op="add", dtype="f32", sem=sem, scope="gpu")


@cute.jit
def launch(mData: cute.Tensor, sem: cutlass.Constexpr) -> None:
    kernel(mData, sem).launch(grid=(1, 1, 1), block=(32, 1, 1))


def ptx(sem: object, dtype: type = cutlass.Float32, target: str = "sm_90a") -> str:
    """Or the error."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            options = f"--gpu-arch {target} --keep-ptx --dump-dir {folder}"
            cute.compile(launch, make_fake_compact_tensor(dtype, (4,)), sem, options=options)
        except Exception as error:
            return f"{type(error).__name__}: {error}"
        return next(Path(folder).glob("*.ptx")).read_text()


if not re.search(r"\bred\.\S*add", control := ptx("relaxed")):
    end(125, f"CANNOT TELL: the control gives {control}")
got = ptx(None)
if re.search(r"Invalid memory model ordering|log: NVVM backend", got):
    end(1, "BUG: libNVVM refuses the default ordering; right is a relaxed red")
if not re.search(r"\bred\.\S*add", got):
    end(125, f"OTHER SYMPTOM: got {got}")
end(0, "RIGHT: it is a red")
