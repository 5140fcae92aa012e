# /// cutecheck
# title = "a tensor that is made from an unsigned pointer is signed"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "an element is an Int8"
# ///
"""A pointer forgets that its type is unsigned, so a byte of 200 is read as -56.

Control: recast_tensor to Uint8, whose elements are Uint8.
Subject: make_tensor of recast_ptr to Uint8. make_ptr does the same.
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
def element_type(by_pointer: cutlass.Constexpr) -> str:
    words = cute.make_rmem_tensor(4, cutlass.Int32)
    made = cute.make_tensor(cute.recast_ptr(words.iterator, dtype=cutlass.Uint8), cute.make_layout(16))
    recast = cute.recast_tensor(words, cutlass.Uint8)
    return type((recast, made)[by_pointer][0]).__name__


def attempt(call: Callable[[], object]) -> str:
    try:
        return str(call())
    except Exception as error:
        return " ".join(f"raises {type(error).__name__}: {error}".split())


def main() -> int:
    control, got = attempt(lambda: element_type(False)), attempt(lambda: element_type(True))
    if control != "Uint8":
        print(f"CANNOT TELL: the control gives {control:.300}")
        return 125
    if got == "Uint8":
        print(f"RIGHT: a Uint8 pointer gives {got:.300}")
        return 0
    is_the_bug = got == "Int8"
    verdict = "BUG" if is_the_bug else "OTHER SYMPTOM"
    print(f"{verdict}: a Uint8 pointer gives {got:.300}; right is Uint8")
    return 1 if is_the_bug else 125


if __name__ == "__main__":
    sys.exit(main())
