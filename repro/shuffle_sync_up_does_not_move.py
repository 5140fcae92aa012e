# /// cutecheck
# title = "shuffle_sync_up with its default arguments returns each lane's own value"
# dsl = "<4.7.0"
# cuda = ">=12"
# gpu = "none"
# symptom = "shfl.sync.up has a clamp of 31"
# workaround = "pass mask_and_clamp=0"
# ///
"""For `up`, the clamp is the lowest lane that may be read, so 31 puts every source out of range.

Control: mask_and_clamp=0.
Subject: the default.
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
def kernel(mData: cute.Tensor, clamps: cutlass.Constexpr) -> None:
    options = {"mask_and_clamp": 0} if cutlass.const_expr(clamps) else {}
    mData[0] = cute.arch.shuffle_sync_up(mData[1], 1, **options)


@cute.jit
def launch(mData: cute.Tensor, clamps: cutlass.Constexpr) -> None:
    kernel(mData, clamps).launch(grid=(1, 1, 1), block=(32, 1, 1))


def ptx(clamps: object, dtype: type = cutlass.Float32, target: str = "sm_90a") -> str:
    """Or the error."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            options = f"--gpu-arch {target} --keep-ptx --dump-dir {folder}"
            cute.compile(launch, make_fake_compact_tensor(dtype, (4,)), clamps, options=options)
        except Exception as error:
            return f"{type(error).__name__}: {error}"
        return next(Path(folder).glob("*.ptx")).read_text()


if not re.search(r"shfl\.sync\.up[^;]*, 1, 0, -1", control := ptx(True)):
    end(125, f"CANNOT TELL: the control gives {control}")
got = ptx(False)
if re.search(r"shfl\.sync\.up[^;]*, 1, 31, -1", got):
    end(1, "BUG: the clamp is 31; right is 0")
if not re.search(r"shfl\.sync\.up[^;]*, 1, 0, -1", got):
    end(125, f"OTHER SYMPTOM: got {got}")
end(0, "RIGHT: the clamp is 0")
