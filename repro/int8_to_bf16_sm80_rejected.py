# /// cutecheck
# title = "Int8 to BFloat16 emits an sm_90 instruction for sm_80"
# upstream = "https://github.com/NVIDIA/cutlass/issues/3354"
# dsl = "<4.6.0"
# cuda = ">=12"
# gpu = "none"
# symptom = "a ptxas error: Feature 'cvt with .bf16.s8' requires .target sm_90 or higher"
# workaround = "convert a vector of even length"
# diagnostic = "Feature 'cvt with .bf16.s8' requires .target"
# ///
"""A vector of three Int8 is converted, in a kernel compiled for sm_80. Only an odd length shows the bug.

Control: to Float16.
Subject: to BFloat16.
"""

import os
import re
import sys
from collections.abc import Callable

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

SYMPTOM = "Feature 'cvt with .bf16.s8' requires .target sm_90 or higher"


@cute.kernel
def convert(mIn: cute.Tensor, mOut: cute.Tensor) -> None:
    mOut.store(mIn.load().to(mOut.element_type))


@cute.jit
def launch(mIn: cute.Tensor, mOut: cute.Tensor) -> None:
    convert(mIn, mOut).launch(grid=(1, 1, 1), block=(1, 1, 1))


def build(dtype: type[cutlass.Numeric]) -> str:
    source, result = make_fake_compact_tensor(cutlass.Int8, (3,)), make_fake_compact_tensor(dtype, (3,))
    cute.compile(launch, source, result, options="--gpu-arch sm_80")
    return "a kernel"


def attempt(call: Callable[[], object]) -> str:
    """What the call returns or raises, on one line."""
    try:
        text = str(call())
    except Exception as error:
        text = f"{type(error).__name__}: {error}"
    return " ".join(re.sub(r"\x1b\[[\d;]*m", "", text).split())


def main() -> int:
    control = attempt(lambda: build(cutlass.Float16))
    if control != "a kernel":
        print(f"CANNOT TELL: Int8 to Float16 gives {control:.300}")
        return 125
    got = attempt(lambda: build(cutlass.BFloat16))
    if got == "a kernel":
        print("RIGHT: Int8 to BFloat16 compiles for sm_80")
        return 0
    if SYMPTOM in got:
        print(f"BUG: Int8 to BFloat16 gives: {SYMPTOM}; right is a kernel")
        return 1
    print(f"OTHER SYMPTOM: Int8 to BFloat16 gives {got:.300}; right is a kernel")
    return 125


if __name__ == "__main__":
    sys.exit(main())
