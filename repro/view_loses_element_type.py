# /// cutecheck
# title = "domain_offset, composition and other views turn an unsigned or Boolean tensor into a signed one"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "an element is an Int8"
# workaround = "take the view with local_tile, or convert each element to the unsigned type"
# ///
"""A view that is rebuilt from the tensor's pointer is signed, so a byte of 200 is read as -56.

flatten, append_ones, prepend_ones and a tiled copy's partition_S do the same.

Control: local_tile of a Uint8 tensor, whose elements stay Uint8.
Subject: domain_offset of it.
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
def element_type(view: cutlass.Constexpr) -> str:
    element = view(cute.make_rmem_tensor((8,), cutlass.Uint8))[0]
    _ = element + 1  # this is where a byte of 200 becomes -56
    return type(element).__name__


def attempt(call: Callable[[], object]) -> str:
    try:
        return str(call())
    except Exception as error:
        return " ".join(f"raises {type(error).__name__}: {error}".split())


def main() -> int:
    control, got = (
        attempt(lambda: element_type(lambda t: cute.local_tile(t, (4,), (1,)))),
        attempt(lambda: element_type(lambda t: cute.domain_offset((4,), t))),
    )
    if control != "Uint8":
        print(f"CANNOT TELL: the control gives {control:.300}")
        return 125
    if got == "Uint8":
        print(f"RIGHT: domain_offset of Uint8 gives {got:.300}")
        return 0
    is_the_bug = got == "Int8"
    verdict = "BUG" if is_the_bug else "OTHER SYMPTOM"
    print(f"{verdict}: domain_offset of Uint8 gives {got:.300}; right is Uint8")
    return 1 if is_the_bug else 125


if __name__ == "__main__":
    sys.exit(main())
