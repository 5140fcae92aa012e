# /// cutecheck
# title = "a jitted function's default is evaluated again at its first call, outside its scope"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "NameError: name 'step' is not defined"
# workaround = "pass the value at the call, and leave out the default"
# diagnostic = "exec(code_object, exec_globals) ... NameError"
# lookalike = "name '*' is not defined"
# ///
"""The whole `def` is run again after rewriting, where the enclosing function's variables are gone.

Python evaluates a default once, when the function is defined. The control does not jit the same function.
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

N, RIGHT, SYMPTOM = 2, "5", "name 'step' is not defined"


def adders(step: int) -> Any:
    def plain(x: Int32, by: int = step + 1) -> Int32:
        return x + by

    @cute.jit
    def jitted(x: Int32, by: int = step + 1) -> Int32:
        return x + by

    return plain, jitted


@cute.jit
def control(n: Int32) -> Any:
    return adders(2)[0](n)


@cute.jit
def subject(n: Int32) -> Any:
    return adders(2)[1](n)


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
