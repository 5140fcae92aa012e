# /// cutecheck
# title = "a compiled function takes keyword-only arguments in the order of the call"
# dsl = "<4.4.0"
# cuda = ">=12"
# gpu = "none"
# symptom = "the two values change places"
# workaround = "pass the keywords in the order of the function's parameters"
# no_tripwire = "it happens in the call of a compiled function, where a check would slow every launch"
# ///
"""Python binds a keyword by its name.

Control: the call (tens=1, ones=2).
Subject: the call (ones=2, tens=1).
"""

import ctypes
import os
import re
import sys
from collections.abc import Callable

for inherited in [name for name in os.environ if name.startswith("CUTE_DSL_")]:
    del os.environ[inherited]

try:
    import cutlass
    import cutlass.cute as cute
    from cutlass.cute.runtime import make_ptr
except Exception as error:
    print("CANNOT TELL: an import failed:", *str(error).split())
    sys.exit(125)

RIGHT = "12"


@cute.jit
def number(word: cute.Pointer, *, tens: cutlass.Int64, ones: cutlass.Int64) -> None:
    cute.make_tensor(word, 1)[0] = 10 * tens + ones


def seen(**named: int) -> int:
    word = ctypes.c_int64()
    pointer = make_ptr(cutlass.Int64, ctypes.addressof(word))
    cute.compile(number, pointer, tens=0, ones=0)(pointer, **named)
    return word.value


def attempt(call: Callable[[], object]) -> str:
    """What the call returns or raises, on one line."""
    try:
        text = str(call())
    except Exception as error:
        text = f"{type(error).__name__}: {error}"
    return " ".join(re.sub(r"\x1b\[[\d;]*m", "", text).split())


def main() -> int:
    control = attempt(lambda: seen(tens=1, ones=2))
    if control != RIGHT:
        print(f"CANNOT TELL: the control gives {control:.300}")
        return 125
    got = attempt(lambda: seen(ones=2, tens=1))
    if got == RIGHT:
        print(f"RIGHT: got {got}")
        return 0
    is_known = got == "21"
    print(f"{'BUG' if is_known else 'OTHER SYMPTOM'}: got {got:.300}; right is {RIGHT}")
    return 1 if is_known else 125


if __name__ == "__main__":
    sys.exit(main())
