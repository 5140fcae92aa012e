# /// cutecheck
# title = "make_ptr of a type narrower than a byte divides by zero"
# upstream = "https://github.com/NVIDIA/cutlass/pull/3334"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "a ZeroDivisionError"
# workaround = "pass assumed_align=1"
# diagnostic = "% self._assumed_align ... ZeroDivisionError"
# lookalike = [
#   "ZeroDivisionError: integer modulo by zero",
#   "ZeroDivisionError: integer division or modulo by zero",
# ]
# ///
"""The default alignment of cute.runtime.make_ptr is the type's width in whole bytes, which for Int4 is 0.

Control: an Int4 pointer with assumed_align=1.
Subject: the same with the default alignment.
"""

import os
import re
import sys
from collections.abc import Callable

for inherited in [name for name in os.environ if name.startswith("CUTE_DSL_")]:
    del os.environ[inherited]

try:
    import cutlass
    from cutlass.cute.runtime import make_ptr
except Exception as error:
    print("CANNOT TELL: the DSL can't be imported:", *str(error).split())
    sys.exit(125)

ADDRESS = 1024  # never read
RIGHT = "a pointer to Int4"


def pointer(**alignment: int) -> str:
    return f"a pointer to {make_ptr(cutlass.Int4, ADDRESS, **alignment).dtype.__name__}"


def attempt(call: Callable[[], object]) -> str:
    """What the call returns or raises, on one line."""
    try:
        text = str(call())
    except Exception as error:
        text = f"{type(error).__name__}: {error}"
    return " ".join(re.sub(r"\x1b\[[\d;]*m", "", text).split())


def main() -> int:
    control = attempt(lambda: pointer(assumed_align=1))
    if control != RIGHT:
        print(f"CANNOT TELL: assumed_align=1 gives {control:.300}")
        return 125
    got = attempt(pointer)
    if got == RIGHT:
        print(f"RIGHT: the default alignment gives {got}")
        return 0
    if got.startswith("ZeroDivisionError:"):
        print(f"BUG: the default alignment gives {got}; right is {RIGHT}")
        return 1
    print(f"OTHER SYMPTOM: the default alignment gives {got:.300}; right is {RIGHT}")
    return 125


if __name__ == "__main__":
    sys.exit(main())
