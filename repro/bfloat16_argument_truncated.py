# /// cutecheck
# title = "a BFloat16 argument is cut off, where a constant is rounded"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "1.0078 arrives as 1.0, not as 1.0078125"
# workaround = "round the number to BFloat16 before the call, or make it a constant"
# ///
"""The BFloat16 nearest to 1.0078 is 1.0078125, or 129/128.

Control: the same number as a constant in the function.
Subject: as an argument.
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

RIGHT = "129"


@cute.jit
def in_128ths(word: cute.Pointer, argument: cutlass.BFloat16, is_constant: cutlass.Constexpr) -> None:
    mValue = cute.make_rmem_tensor(1, cutlass.BFloat16)
    mValue[0] = cutlass.BFloat16(1.0078) if cutlass.const_expr(is_constant) else argument
    cute.make_tensor(word, 1)[0] = cutlass.Int64(cutlass.Float32(mValue[0]) * 128)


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
    control = attempt(lambda: seen(in_128ths, 0.0, True))
    if control != RIGHT:
        print(f"CANNOT TELL: the control gives {control:.300}")
        return 125
    got = attempt(lambda: seen(in_128ths, 1.0078, False))
    if got == RIGHT:
        print(f"RIGHT: got {got}")
        return 0
    is_known = got == "128"
    print(f"{'BUG' if is_known else 'OTHER SYMPTOM'}: got {got:.300}; right is {RIGHT}")
    return 1 if is_known else 125


if __name__ == "__main__":
    sys.exit(main())
