# /// cutecheck
# title = "a plain int for an unsigned parameter is widened with a sign"
# dsl = ">=4.6.0"
# cuda = ">=12"
# gpu = "none"
# symptom = "255 for a Uint8 becomes -1 as an Int64"
# workaround = "wrap the argument in its type, as in cutlass.Uint8(255)"
# ///
"""The parameter is a Uint8 either way.

Control: the argument cutlass.Uint8(255).
Subject: the argument 255.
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

RIGHT = "255"


@cute.jit
def widened(word: cute.Pointer, value: cutlass.Uint8) -> None:
    cute.make_tensor(word, 1)[0] = cutlass.Int64(value)


def seen(function: Callable[..., object], *arguments: object) -> int:
    word = ctypes.c_int64()
    function(make_ptr(cutlass.Int64, ctypes.addressof(word)), *arguments)
    return word.value


def attempt(call: Callable[[], object]) -> str:
    """What the call returns or raises, on one line."""
    try:
        text = str(call())
    except Exception as error:
        text = f"{type(error).__name__}: {error}"
    return " ".join(re.sub(r"\x1b\[[\d;]*m", "", text).split())


def main() -> int:
    control = attempt(lambda: seen(widened, cutlass.Uint8(255)))
    if control != RIGHT:
        print(f"CANNOT TELL: the control gives {control:.300}")
        return 125
    got = attempt(lambda: seen(widened, 255))
    if got == RIGHT:
        print(f"RIGHT: got {got}")
        return 0
    is_known = got == "-1"
    print(f"{'BUG' if is_known else 'OTHER SYMPTOM'}: got {got:.300}; right is {RIGHT}")
    return 1 if is_known else 125


if __name__ == "__main__":
    sys.exit(main())
