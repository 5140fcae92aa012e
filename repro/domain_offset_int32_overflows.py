# /// cutecheck
# title = "domain_offset multiplies an Int32 coordinate by its stride in 32 bits"
# upstream = "https://github.com/NVIDIA/cutlass/issues/3604"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "the pointer moves by -2^31 elements; or, from 4.6.0, the kernel loses the store of the distance"
# workaround = "convert the coordinate to Int64 first"
# ///
"""domain_offset moves a bf16 matrix with 8 columns to row 2^28, which is 2^31 elements in.

Control: the row is a run-time Int64.
Subject: it is a run-time Int32. The kernel stores the distance, and is compiled, not run.
From 4.6.0 the overflow is undefined, so the compiler deletes the code that it sees overflow. Where it can't
see that, it may widen the product or not, so a right result from a run proves nothing.
"""

import os
import re
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

for inherited in [name for name in os.environ if name.startswith("CUTE_DSL_")]:
    del os.environ[inherited]
# Code for another target than this one is compiled but never loaded, so it needs no driver.
os.environ["CUTE_DSL_ARCH"] = "sm_89"

try:
    import cutlass
    import cutlass.cute as cute
    from cutlass.cute.runtime import make_fake_compact_tensor
except Exception as error:
    print("CANNOT TELL: the DSL can't be imported:", *str(error).split())
    sys.exit(125)

ROW, COLUMNS = 2**28, 8
RIGHT, WRAPPED, LOST = f"a move by {2**31} elements", f"a move by {-(2**31)} elements", "no store"


@cute.kernel
def store_distance(mOut: cute.Tensor, row: cutlass.Numeric) -> None:
    layout = cute.make_layout((ROW + 1, COLUMNS), stride=(COLUMNS, 1))
    matrix = cute.make_tensor(cute.recast_ptr(mOut.iterator, dtype=cutlass.BFloat16), layout)
    if row == ROW:  # lets the compiler fold the distance into a constant in the PTX
        mOut[0] = cute.domain_offset((row, 0), matrix).iterator.toint() - matrix.iterator.toint()


@cute.jit
def launch(mOut: cute.Tensor, row: cutlass.Numeric) -> None:
    store_distance(mOut, row).launch(grid=(1, 1, 1), block=(1, 1, 1))


def distance(row: cutlass.Numeric) -> str:
    out = make_fake_compact_tensor(cutlass.Int64, (1,))
    with tempfile.TemporaryDirectory() as folder:
        cute.compile(launch, out, row, options=f"--gpu-arch sm_90a --keep-ptx --dump-dir {folder}")
        ptx = next(Path(folder).glob("*.ptx")).read_text()
    if "st.global" not in ptx:
        return LOST
    in_bytes = re.search(r"(?:mov|st)[.\w]*64\s[^,]+, (-?\d+);", ptx)
    return f"a move by {int(in_bytes[1]) // 2} elements" if in_bytes else "a store of no constant"


def attempt(call: Callable[[], object]) -> str:
    """What the call returns or raises, on one line."""
    try:
        text = str(call())
    except Exception as error:
        text = f"{type(error).__name__}: {error}"
    return " ".join(re.sub(r"\x1b\[[\d;]*m", "", text).split())


def main() -> int:
    control = attempt(lambda: distance(cutlass.Int64(ROW)))
    if control != RIGHT:
        print(f"CANNOT TELL: an Int64 row gives {control:.300}")
        return 125
    got = attempt(lambda: distance(cutlass.Int32(ROW)))
    if got == RIGHT:
        print(f"RIGHT: an Int32 row gives {got}")
        return 0
    if got in (WRAPPED, LOST):
        print(f"BUG: an Int32 row gives {got}; right is {RIGHT}")
        return 1
    print(f"OTHER SYMPTOM: an Int32 row gives {got:.300}; right is {RIGHT}")
    return 125


if __name__ == "__main__":
    sys.exit(main())
