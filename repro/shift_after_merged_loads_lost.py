# /// cutecheck
# title = "a kernel loses >> or a division by 2 of an Int32 that was narrowed from one of two adjacent Int64"
# dsl = ">=4.3.5,<4.6.0"
# cuda = ">=12"
# gpu = "none"
# symptom = "Int64((Int32(x) + 1) >> 1) has no shift in the PTX"
# workaround = "give the Int64 tensor an alignment of 8, so that its loads are not merged"
# no_tripwire = "it depends on which loads the compiler merges"
# ///
"""The two loads become one ld.v2, and the shift is gone, so 7 gives 8 where 4 is right.

Control: the same without the first element.
"""

import os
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
    from cutlass import Constexpr, Int32, Int64
    from cutlass.cute.runtime import make_fake_compact_tensor
except Exception as error:
    print("CANNOT TELL: the DSL can't be imported:", *str(error).split())
    sys.exit(125)


def one(mIn: cute.Tensor, mOut: cute.Tensor) -> None:
    mOut[1] = Int64((Int32(mIn[1]) + 1) >> 1)


def two(mIn: cute.Tensor, mOut: cute.Tensor) -> None:
    first, second = Int32(mIn[0]), Int32(mIn[1])
    mOut[0], mOut[1] = Int64(first), Int64((second + 1) >> 1)


@cute.kernel
def apply(mIn: cute.Tensor, mOut: cute.Tensor, function: Constexpr) -> None:
    function(mIn, mOut)


@cute.jit
def launch(mIn: cute.Tensor, mOut: cute.Tensor, function: Constexpr) -> None:
    apply(mIn, mOut, function).launch(grid=(1, 1, 1), block=(1, 1, 1))


def compiled(function: Any, dtype: Any) -> str:
    """The PTX, or the error."""
    tensors = [make_fake_compact_tensor(dtype, (8,), assumed_align=16) for _ in range(2)]
    try:
        with tempfile.TemporaryDirectory() as folder:
            options = f"--gpu-arch sm_90a --keep-ptx --dump-dir {folder}"
            cute.compile(launch, *tensors, function, options=options)
            return next(Path(folder).glob("*.ptx")).read_text()
    except Exception as error:
        return " ".join(f"{type(error).__name__}: {error}".split())


def main() -> int:
    control, got = compiled(one, Int64), compiled(two, Int64)
    if "shr.s" not in control:
        print(f"CANNOT TELL: the control has no shift: {control:.300}")
        return 125
    if "st.global" not in got:
        print(f"OTHER SYMPTOM: it gives {got:.300}; right is a kernel")
        return 125
    if not any(word in got for word in ("shr.", "shf.", "bfe.")):
        print("BUG: the PTX has no shift; right is shr.s32")
        return 1
    print("RIGHT: the PTX has a shift")
    return 0


if __name__ == "__main__":
    sys.exit(main())
