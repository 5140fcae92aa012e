# /// cutecheck
# title = "a kernel can't be compiled if a constant argument's text has a + in it"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "the compiler rejects the kernel's name"
# workaround = "pass the value at run time, not as a Constexpr"
# diagnostic = "Invalid identifier name: kernel_"
# lookalike = "NVVM Compilation Error"
# ///
"""A kernel is named after its constant arguments, and characters such as + are left in the name.

Control: the constant 1e10, which Python spells in digits.
Subject: 1e20, which it spells 1e+20.
"""

import os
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


@cute.kernel
def store(mOut: cute.Tensor, value: cutlass.Constexpr) -> None:
    mOut[0] = value


@cute.jit
def launch(mOut: cute.Tensor, value: cutlass.Constexpr) -> None:
    store(mOut, value).launch(grid=(1, 1, 1), block=(1, 1, 1))


def compiled(value: float) -> str:
    cute.compile(launch, make_fake_compact_tensor(cutlass.Float32, (1,)), value, options="--gpu-arch sm_90a")
    return "a kernel"


def attempt(call: Callable[[], object]) -> str:
    try:
        return str(call())
    except Exception as error:
        return " ".join(f"raises {type(error).__name__}: {error}".split())


def main() -> int:
    control, got = attempt(lambda: compiled(1e10)), attempt(lambda: compiled(1e20))
    if control != "a kernel":
        print(f"CANNOT TELL: the control gives {control:.300}")
        return 125
    if got == "a kernel":
        print(f"RIGHT: 1e20 gives {got:.300}")
        return 0
    is_the_bug = "NVVM" in got and "_1e+20_" in got
    verdict = "BUG" if is_the_bug else "OTHER SYMPTOM"
    print(f"{verdict}: 1e20 gives {got:.300}; right is a kernel")
    return 1 if is_the_bug else 125


if __name__ == "__main__":
    sys.exit(main())
