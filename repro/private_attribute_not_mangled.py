# /// cutecheck
# title = "a jitted method can't read its class's private attributes"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "AttributeError: no attribute '__factor'"
# workaround = "read the attribute in a plain method, or name it with one underscore"
# diagnostic = "cutlass ... object has no attribute '__*'"
# lookalike = "object has no attribute '__*'"
# ///
"""The method is compiled again outside its class, so `self.__x` is not mangled.

Python's own rule finds it, as the control's plain method does.
"""

import ctypes
import re
import sys
from typing import Any

try:
    import cutlass.cute as cute
    from cutlass import Constexpr, Int32, Int64
    from cutlass.cute.runtime import make_ptr
except Exception as error:
    print(f"CANNOT TELL: the DSL can't be imported: {error!r}")
    sys.exit(125)

N, RIGHT, SYMPTOM = 2, "6", "no attribute '__factor'"


class Scaler:
    __factor = 3

    def plain(self, x: Int32) -> Int32:
        return x * self.__factor

    @cute.jit
    def jitted(self, x: Int32) -> Int32:
        return x * self.__factor


@cute.jit
def control(n: Int32) -> Any:
    return Scaler().plain(n)


@cute.jit
def subject(n: Int32) -> Any:
    return Scaler().jitted(n)


@cute.jit
def store(function: Constexpr, pointer: cute.Pointer, n: Int32) -> None:
    cute.make_tensor(pointer, cute.make_layout(1))[0] = Int64(function(n))


def on_host(function: Any) -> str:
    """What it returns for N, or raises."""
    result = ctypes.c_int64()
    pointer = make_ptr(Int64, ctypes.addressof(result))
    try:
        cute.compile(store, function, pointer, N)(pointer, N)
    except Exception as error:
        return " ".join(re.sub(r"\x1b\[[\d;]*m", "", f"{type(error).__name__}: {error}").split())
    return str(result.value)


def main() -> int:
    if (got := on_host(control)) != RIGHT:
        print(f"CANNOT TELL: the control gives {got:.300}")
        return 125
    if (got := on_host(subject)) == RIGHT:
        print(f"RIGHT: subject({N}) gives {got}")
        return 0
    shows = re.search(SYMPTOM, got)
    print(f"{'BUG' if shows else 'OTHER SYMPTOM'}: subject({N}) gives {got:.300}; right is {RIGHT}")
    return 1 if shows else 125


if __name__ == "__main__":
    sys.exit(main())
