# /// cutecheck
# title = "cute.math.min and max take -0 and +0 to be equal"
# dsl = ">=4.6.0"
# cuda = ">=12"
# gpu = "none"
# symptom = "the PTX chooses by an ordinary comparison alone"
# workaround = "pass ftz=True, if subnormals may be flushed"
# ///
"""The docstring promises IEEE 754's `minimum`, in which -0 is less than +0. The PTX is `a >= b ? b : a`,
so min(-0.0, 0.0) is 0.0. With ftz=True it is PTX's `min`, which gives -0.0.

Control: ftz=True.
Subject: ftz=False, the default.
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
def kernel(mData: cute.Tensor, ftz: cutlass.Constexpr) -> None:
    mData[0] = cute.math.min(mData[1], mData[2], propagate_nan=True, ftz=ftz)


@cute.jit
def launch(mData: cute.Tensor, ftz: cutlass.Constexpr) -> None:
    kernel(mData, ftz).launch(grid=(1, 1, 1), block=(32, 1, 1))


def ptx(ftz: object, dtype: type = cutlass.Float32, target: str = "sm_90a") -> str:
    """Or the error."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            options = f"--gpu-arch {target} --keep-ptx --dump-dir {folder}"
            cute.compile(launch, make_fake_compact_tensor(dtype, (4,)), ftz, options=options)
        except Exception as error:
            return f"{type(error).__name__}: {error}"
        return next(Path(folder).glob("*.ptx")).read_text()


if not re.search(r"min\.\S*NaN", control := ptx(True)):
    end(125, f"CANNOT TELL: the control gives {control}")
got = ptx(False)
if re.search(r"setp\.ge\.f32[^;]*;\s*setp\.nan[^;]*;(\s*selp[^;]*;){2}\s*st\.", got):
    end(1, "BUG: min is a comparison and a choice, so min(-0.0, 0.0) is 0.0; right is -0.0")
if not re.search(r"min\.\S*NaN", got):
    end(125, f"OTHER SYMPTOM: got {got}")
end(0, "RIGHT: it is PTX's min")
