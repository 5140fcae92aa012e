# /// cutecheck
# title = "in a kernel, a for loop of arithmetic runs though its branch is not taken, so the kernel can hang"
# dsl = ">=4.5.0"
# cuda = ">=12"
# gpu = "none"
# symptom = "no branch in the PTX skips a loop that stands under an if"
# workaround = "write the loop with while"
# no_tripwire = "only a long loop does harm, and its length comes at run time"
# ///
"""The Control Flow page makes a run-time `if` a branch, so with a flag of 0 the kernel ends at once, as host
code does. Here it makes all 2**30 trips, and then a selp drops their result. A bound that is valid only under
the `if` can so hang a kernel. Control: the same loop with `while`.
"""

import os
import re
import sys
import tempfile
from pathlib import Path
from typing import Any

for inherited in [name for name in os.environ if name.startswith("CUTE_DSL_")]:
    del os.environ[inherited]
# Code for another target than this one is compiled but never loaded, so it needs no driver.
os.environ["CUTE_DSL_ARCH"] = "sm_89"

try:
    import cutlass.cute as cute
    from cutlass import Constexpr, Int32
    from cutlass.cute.runtime import make_fake_compact_tensor
except Exception as error:
    print("CANNOT TELL: the DSL can't be imported:", *str(error).split())
    sys.exit(125)


@cute.kernel
def with_while(mCells: cute.Tensor) -> None:
    x, trip = mCells[1], Int32(0)
    if mCells[0] != 0:
        while trip < 2**30:
            x, trip = x * x + 1234567, trip + 1
    mCells[1] = x


@cute.kernel
def with_for(mCells: cute.Tensor) -> None:
    x = mCells[1]
    if mCells[0] != 0:
        for _ in range(2**30):
            x = x * x + 1234567
    mCells[1] = x


@cute.jit
def launch(mCells: cute.Tensor, kernel: Constexpr) -> None:
    kernel(mCells).launch(grid=(1, 1, 1), block=(1, 1, 1))


def ptx_of(kernel: Any) -> str:
    tensor = make_fake_compact_tensor(Int32, (16,))
    with tempfile.TemporaryDirectory() as folder:
        cute.compile(launch, tensor, kernel, options=f"--gpu-arch sm_90a --keep-ptx --dump-dir {folder}")
        return next(Path(folder).glob("*.ptx")).read_text()


def branches_before_loop(kernel: Any) -> bool:
    ptx = ptx_of(kernel)
    return bool(re.search(r"@\S+\s+bra", ptx[: ptx.index("1234567")]))


def main() -> int:
    if not branches_before_loop(with_while):
        print("CANNOT TELL: no branch comes before the control's loop")
        return 125
    if not branches_before_loop(with_for):
        print("BUG: the loop runs whatever the flag is; right is a branch over it")
        return 1
    print("RIGHT: a branch skips the loop")
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Exception as error:  # uncaught, it would exit 1, which means that the bug shows
        print(f"CANNOT TELL: {type(error).__name__}:", *str(error).split())
        sys.exit(125)
