# /// cutecheck
# title = "load of a tensor with a run-time Int64 stride takes every row to be as aligned as the first"
# dsl = ">=4.3.5,<4.6.0"
# cuda = ">=12"
# gpu = "none"
# symptom = "two Int32 are read by one ld.v2, from an address that may be any multiple of 4"
# workaround = "read the elements one by one"
# no_tripwire = "it depends on which loads the compiler merges"
# ///
"""The PTX manual wants a vector's address to be a multiple of its size. With an odd stride it is not,
and a GPU gives wrong values or a misaligned address. An Int32 stride meets it too, where the compiler can
widen it. Control: the same view, read an element at a time.
"""

import os
import re
import sys
import tempfile
from pathlib import Path

for inherited in [name for name in os.environ if name.startswith("CUTE_DSL_")]:
    del os.environ[inherited]
# Code for another target than this one is compiled but never loaded, so it needs no driver.
os.environ["CUTE_DSL_ARCH"] = "sm_89"

try:
    import cutlass.cute as cute
    from cutlass import Constexpr, Int32, Int64, const_expr
    from cutlass.cute.runtime import make_fake_compact_tensor
except Exception as error:
    print("CANNOT TELL: the DSL can't be imported:", *str(error).split())
    sys.exit(125)


@cute.kernel
def read_rows(mCells: cute.Tensor, at_once: Constexpr) -> None:
    rows = cute.make_tensor(mCells.iterator, cute.make_layout((2, 2), stride=(Int64(mCells[15]), 1)))
    values = rows.load() if const_expr(at_once) else rows
    mCells[0] = values[1, 0] * values[1, 1]


@cute.jit
def launch(mCells: cute.Tensor, at_once: Constexpr) -> None:
    read_rows(mCells, at_once).launch(grid=(1, 1, 1), block=(1, 1, 1))


def ptx_of(at_once: bool) -> str:
    tensor = make_fake_compact_tensor(Int32, (16,), assumed_align=16)
    with tempfile.TemporaryDirectory() as folder:
        cute.compile(launch, tensor, at_once, options=f"--gpu-arch sm_90a --keep-ptx --dump-dir {folder}")
        return next(Path(folder).glob("*.ptx")).read_text()


def main() -> int:
    """The first load is the stride's."""
    control, got = (re.findall(r"ld\.global\S+", ptx_of(at_once))[1:] for at_once in (False, True))
    if len(control) != 2:
        print(f"CANNOT TELL: the control reads the second row by {control}; right is two loads")
        return 125
    verdict = "RIGHT" if len(got) == 2 else "BUG" if len(got) == 1 and ".v2" in got[0] else "OTHER SYMPTOM"
    print(f"{verdict}: the second row is read by {got}; right is two loads")
    return {"RIGHT": 0, "BUG": 1}.get(verdict, 125)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Exception as error:  # uncaught, it would exit 1, which means that the bug shows
        print(f"CANNOT TELL: {type(error).__name__}:", *str(error).split())
        sys.exit(125)
