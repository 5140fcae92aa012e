# /// cutecheck
# title = "inline_ptx does not compile with a constant float operand"
# dsl = ">=4.6.0,<4.8.0"
# cuda = ">=12"
# gpu = "none"
# symptom = "libNVVM says: constraint 'n' expects an integer constant expression"
# workaround = "pass a run-time Float32"
# diagnostic = "constraint 'n' expects an integer constant expression"
# ///
"""Its docstring says that an input may be a Python float.

Control: a Float32 from memory.
Subject: the constant 2.5.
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
def kernel(mData: cute.Tensor, constant: cutlass.Constexpr) -> None:
    inputs = [mData[1], 2.5 if cutlass.const_expr(constant) else mData[2]]
    text = "add.f32 {$w0}, {$r0}, {$r1};"
    mData[0] = cute.arch.inline_ptx(text, write_only_types=[cutlass.Float32], read_only_args=inputs)


@cute.jit
def launch(mData: cute.Tensor, constant: cutlass.Constexpr) -> None:
    kernel(mData, constant).launch(grid=(1, 1, 1), block=(32, 1, 1))


def ptx(constant: object, dtype: type = cutlass.Float32, target: str = "sm_90a") -> str:
    """Or the error."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            options = f"--gpu-arch {target} --keep-ptx --dump-dir {folder}"
            cute.compile(launch, make_fake_compact_tensor(dtype, (4,)), constant, options=options)
        except Exception as error:
            return f"{type(error).__name__}: {error}"
        return next(Path(folder).glob("*.ptx")).read_text()


if not re.search(r"add\.f32", control := ptx(False)):
    end(125, f"CANNOT TELL: the control gives {control}")
got = ptx(True)
if re.search(r"constraint\s+'n'\s+expects|log: NVVM backend", got):
    end(1, "BUG: the float is given an integer's constraint; right is an add")
if not re.search(r"add\.f32", got):
    end(125, f"OTHER SYMPTOM: got {got}")
end(0, "RIGHT: it is an add")
