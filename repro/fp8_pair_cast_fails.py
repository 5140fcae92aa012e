# /// cutecheck
# title = "a vector of two Float32 can't be cast to e4m3"
# upstream = "https://github.com/NVIDIA/cutlass/issues/3382"
# dsl = "<4.6.2"
# cuda = ">=12"
# gpu = "none"
# symptom = "an error that asks for a 32-bit aligned vector; or, from 4.6.0, PTX with no cvt and no store"
# workaround = "convert four elements at a time"
# diagnostic = [
#   "narrow precision type must be 32-bit aligned vector",
#   "'nvgpu.cvt_fptrunc' op result #0 must be 32-bits aligned",
# ]
# ///
"""A kernel casts a Float32 vector to e4m3 and stores it. It is compiled, and not run.

Control: four elements.
Subject: two, which is just what one cvt.e4m3x2.f32 converts.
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

RIGHT, LOST = "a cvt and a store", "no cvt and no store"
NOT_32_BITS = re.compile(r"must be 32-bits? aligned")


@cute.kernel
def convert(mIn: cute.Tensor, mOut: cute.Tensor) -> None:
    mOut.store(mIn.load().to(mOut.element_type))


@cute.jit
def launch(mIn: cute.Tensor, mOut: cute.Tensor) -> None:
    convert(mIn, mOut).launch(grid=(1, 1, 1), block=(1, 1, 1))


def instructions(length: int) -> str:
    source = make_fake_compact_tensor(cutlass.Float32, (length,), assumed_align=16)
    result = make_fake_compact_tensor(cutlass.Float8E4M3FN, (length,), assumed_align=16)
    with tempfile.TemporaryDirectory() as folder:
        cute.compile(launch, source, result, options=f"--gpu-arch sm_90a --keep-ptx --dump-dir {folder}")
        ptx = next(Path(folder).glob("*.ptx")).read_text()
    return f"{'a' if '.e4m3x2.f32' in ptx else 'no'} cvt and {'a' if 'st.global' in ptx else 'no'} store"


def attempt(call: Callable[[], object]) -> str:
    """What the call returns or raises, on one line."""
    try:
        text = str(call())
    except Exception as error:
        text = f"{type(error).__name__}: {error}"
    return " ".join(re.sub(r"\x1b\[[\d;]*m", "", text).split())


def main() -> int:
    control = attempt(lambda: instructions(4))
    if control != RIGHT:
        print(f"CANNOT TELL: a vector of four gives {control:.300}")
        return 125
    got = attempt(lambda: instructions(2))
    if got == RIGHT:
        print(f"RIGHT: a vector of two gives {got}")
        return 0
    if got == LOST or NOT_32_BITS.search(got):
        print(f"BUG: a vector of two gives {got:.400}; right is {RIGHT}")
        return 1
    print(f"OTHER SYMPTOM: a vector of two gives {got:.300}; right is {RIGHT}")
    return 125


if __name__ == "__main__":
    sys.exit(main())
