# /// cutecheck
# title = "a Constexpr string with a character such as * or + gives the kernel an illegal name"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "libNVVM refuses the kernel, whose name is no identifier"
# workaround = "keep such characters out of a kernel's Constexpr arguments"
# diagnostic = "Invalid identifier name: kernel_"
# lookalike = "NVVM Compilation Error"
# ///
"""The kernel is named after its constant arguments. Most punctuation is taken out, but not
& * + ^ ` | ~, nor a letter outside ASCII.

Control: the text "a-b".
Subject: the text "a+b".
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
def kernel(mData: cute.Tensor, text: cutlass.Constexpr) -> None:
    mData[0] = cutlass.Float32(len(text))


@cute.jit
def launch(mData: cute.Tensor, text: cutlass.Constexpr) -> None:
    kernel(mData, text).launch(grid=(1, 1, 1), block=(32, 1, 1))


def ptx(text: object, dtype: type = cutlass.Float32, target: str = "sm_90a") -> str:
    """Or the error."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            options = f"--gpu-arch {target} --keep-ptx --dump-dir {folder}"
            cute.compile(launch, make_fake_compact_tensor(dtype, (4,)), text, options=options)
        except Exception as error:
            return f"{type(error).__name__}: {error}"
        return next(Path(folder).glob("*.ptx")).read_text()


if not re.search(r"st\.global", control := ptx("a-b")):
    end(125, f"CANNOT TELL: the control gives {control}")
got = ptx("a+b")
if re.search(r"Invalid\s+identifier\s+name|NVVM Compilation Error|log: NVVM backend", got):
    end(1, "BUG: the kernel's name holds the +, and libNVVM refuses it; right is a kernel")
if not re.search(r"st\.global", got):
    end(125, f"OTHER SYMPTOM: got {got}")
end(0, "RIGHT: it compiles")
