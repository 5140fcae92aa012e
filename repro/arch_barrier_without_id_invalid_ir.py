# /// cutecheck
# title = "cute.arch.barrier with a thread count and no id builds invalid IR"
# dsl = ["<4.4.0", ">=4.6.0"]
# cuda = ">=12"
# gpu = "none"
# symptom = "IR verification says: barrier id is missing"
# workaround = "pass barrier_id=0"
# diagnostic = "barrier id is missing"
# ///
"""Both arguments are optional. With no id, `barrier()`, `barrier_arrive` and aligned=False all use barrier 0.

Control: barrier_id=0.
Subject: barrier_id=None, the default.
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
def kernel(mData: cute.Tensor, number: cutlass.Constexpr) -> None:
    cute.arch.barrier(barrier_id=number, number_of_threads=32)


@cute.jit
def launch(mData: cute.Tensor, number: cutlass.Constexpr) -> None:
    kernel(mData, number).launch(grid=(1, 1, 1), block=(32, 1, 1))


def ptx(number: object, dtype: type = cutlass.Float32, target: str = "sm_90a") -> str:
    """Or the error."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            options = f"--gpu-arch {target} --keep-ptx --dump-dir {folder}"
            cute.compile(launch, make_fake_compact_tensor(dtype, (4,)), number, options=options)
        except Exception as error:
            return f"{type(error).__name__}: {error}"
        return next(Path(folder).glob("*.ptx")).read_text()


if not re.search(r"bar\S*\.sync\S*\s+\S+, ", control := ptx(0)):
    end(125, f"CANNOT TELL: the control gives {control}")
got = ptx(None)
if re.search(r"barrier id is missing", got):
    end(1, "BUG: a count with no id gives invalid IR; right is bar.sync 0, 32")
if not re.search(r"bar\S*\.sync\S*\s+\S+, ", got):
    end(125, f"OTHER SYMPTOM: got {got}")
end(0, "RIGHT: it is a barrier with a count")
