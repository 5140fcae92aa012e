# /// cutecheck
# title = "domain_offset multiplies an Int32 coordinate by its stride in 32 bits"
# upstream = "https://github.com/NVIDIA/cutlass/issues/3604"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "the pointer moves by -2^31 elements, not by 2^31"
# ///
"""domain_offset moves a byte matrix with 8 columns to row 2^28, which is 2^31 bytes in. Nothing there is read.

Control: the row is a run-time Int64.
Subject: it is a run-time Int32.
"""

import ctypes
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
    from cutlass.cute.runtime import make_ptr
except Exception as error:
    print("CANNOT TELL: the DSL can't be imported:", *str(error).split())
    sys.exit(125)

ROW, COLUMNS = 2**28, 8


@cute.jit
def store_distance(out: cute.Pointer, row: cutlass.Numeric) -> None:
    layout = cute.make_layout((ROW + 1, COLUMNS), stride=(COLUMNS, 1))
    matrix = cute.make_tensor(cute.recast_ptr(out, dtype=cutlass.Int8), layout)
    moved = cute.domain_offset((row, 0), matrix)
    cute.make_tensor(out, cute.make_layout(1))[0] = moved.iterator.toint() - matrix.iterator.toint()


@cute.kernel
def kernel(out: cute.Pointer, row: cutlass.Numeric) -> None:
    if row == ROW:  # lets the compiler fold the distance into a constant in the PTX
        store_distance(out, row)


@cute.jit
def launch(out: cute.Pointer, row: cutlass.Numeric) -> None:
    kernel(out, row).launch(grid=(1, 1, 1), block=(1, 1, 1))


def distance(row: cutlass.Numeric) -> int:
    """Read from the PTX where possible: with no driver, older releases can't even run host code."""
    result = ctypes.c_int64()
    out = make_ptr(cutlass.Int64, ctypes.addressof(result))
    with tempfile.TemporaryDirectory() as folder:
        cute.compile(launch, out, row, options=f"--gpu-arch sm_90a --keep-ptx --dump-dir {folder}")
        ptx = next(Path(folder).glob("*.ptx")).read_text()
    if folded := re.search(r"(?:mov|st)[.\w]*64\s[^,]+, (-?\d+);", ptx):
        return int(folded[1])
    # From 4.6.0 the overflow is undefined and the kernel loses its store, so run on the host.
    cute.compile(store_distance, out, row)(out, row)
    return result.value


def attempt(call: Callable[[], object]) -> str:
    """What the call returns or raises, on one line."""
    try:
        text = str(call())
    except Exception as error:
        text = f"{type(error).__name__}: {error}"
    return " ".join(re.sub(r"\x1b\[[\d;]*m", "", text).split())


def main() -> int:
    control = attempt(lambda: distance(cutlass.Int64(ROW)))
    if control != str(2**31):
        print(f"CANNOT TELL: an Int64 row gives {control:.300}")
        return 125
    got = attempt(lambda: distance(cutlass.Int32(ROW)))
    if got == str(2**31):
        print(f"RIGHT: an Int32 row moves the pointer by {got}")
        return 0
    if got == str(-(2**31)):
        print(f"BUG: an Int32 row moves the pointer by {got}; right is {2**31}")
        return 1
    print(f"OTHER SYMPTOM: an Int32 row gives {got:.300}; right is {2**31}")
    return 125


if __name__ == "__main__":
    sys.exit(main())
