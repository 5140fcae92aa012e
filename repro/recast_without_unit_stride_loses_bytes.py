# /// cutecheck
# title = "recast_tensor to a narrower type keeps the shape when no stride is 1"
# upstream = "https://github.com/NVIDIA/cutlass/issues/3026"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "one Float64 becomes one Float16"
# workaround = "give one mode a stride of 1"
# ///
"""A recast reinterprets the same memory, so one Float64 is four Float16.

Control: a single element whose stride is 1.
Subject: one whose stride is 0, as the DSL itself makes it for an extent of 1.
"""

import os
import sys
from collections.abc import Callable

for inherited in [name for name in os.environ if name.startswith("CUTE_DSL_")]:
    del os.environ[inherited]
# Tracing is enough, and needs no driver.
os.environ.update(CUTE_DSL_ARCH="sm_90a", CUTE_DSL_DRYRUN="1")

try:
    import cutlass
    import cutlass.cute as cute
except Exception as error:
    print("CANNOT TELL: the DSL can't be imported:", *str(error).split())
    sys.exit(125)


@cute.jit
def halves(stride: cutlass.Constexpr) -> str:
    start = cute.make_rmem_tensor(4, cutlass.Float64).iterator
    single = cute.make_tensor(start, cute.make_layout((1, 1), stride=(0, stride)))
    return f"a size of {cute.size(cute.recast_tensor(single, cutlass.Float16))}"


def attempt(call: Callable[[], object]) -> str:
    try:
        return str(call())
    except Exception as error:
        return " ".join(f"raises {type(error).__name__}: {error}".split())


def main() -> int:
    control, got = attempt(lambda: halves(1)), attempt(lambda: halves(0))
    if control != "a size of 4":
        print(f"CANNOT TELL: the control gives {control:.300}")
        return 125
    if got == "a size of 4" or got.startswith("raises"):
        print(f"RIGHT: a stride of 0 gives {got:.300}")
        return 0
    is_the_bug = got == "a size of 1"
    verdict = "BUG" if is_the_bug else "OTHER SYMPTOM"
    print(f"{verdict}: a stride of 0 gives {got:.300}; right is a size of 4, or a refusal")
    return 1 if is_the_bug else 125


if __name__ == "__main__":
    sys.exit(main())
