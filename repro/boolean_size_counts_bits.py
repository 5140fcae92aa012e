# /// cutecheck
# title = "size_in_bytes counts a Boolean as one bit, though it is stored as a byte"
# upstream = "https://github.com/NVIDIA/cutlass/issues/3348"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "24 Booleans take 3 bytes"
# workaround = "count the bytes of Int8 with the same layout"
# ///
"""make_rmem_tensor documents that a Boolean is stored in 8 bits, so memory of this size is too small.

Control: the distance from the first of some Booleans to the 25th, in the layout of their bytes.
Subject: size_in_bytes of 24 of them.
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
def stored_bytes() -> str:
    return str(
        cute.cosize(cute.recast_tensor(cute.make_rmem_tensor(24, cutlass.Boolean), cutlass.Int8).layout)
    )


@cute.jit
def counted_bytes() -> str:
    return str(cute.size_in_bytes(cutlass.Boolean, cute.make_layout(24)))


def attempt(call: Callable[[], object]) -> str:
    try:
        return str(call())
    except Exception as error:
        return " ".join(f"raises {type(error).__name__}: {error}".split())


def main() -> int:
    control, got = attempt(lambda: stored_bytes()), attempt(lambda: counted_bytes())
    if control != "24":
        print(f"CANNOT TELL: the control gives {control:.300}")
        return 125
    if got == "24":
        print(f"RIGHT: size_in_bytes gives {got:.300}")
        return 0
    is_the_bug = got == "3"
    verdict = "BUG" if is_the_bug else "OTHER SYMPTOM"
    print(f"{verdict}: size_in_bytes gives {got:.300}; right is 24")
    return 1 if is_the_bug else 125


if __name__ == "__main__":
    sys.exit(main())
