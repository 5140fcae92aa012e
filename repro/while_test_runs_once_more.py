# /// cutecheck
# title = "the condition of a run-time while is evaluated once more before the loop"
# dsl = "<4.4.0"
# cuda = ">=12"
# gpu = "none"
# symptom = "the result is 2, not 1"
# workaround = "keep side effects out of the condition"
# no_tripwire = "only a side effect inside a call does harm, and the line does not show one"
# ///
"""So its side effects happen once too often.

The Control Flow page gives `if`, `for` and `while` Python's meaning: a loop of no trips tests once, as the
control's `if` does.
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

N, RIGHT, SYMPTOM = 1, "1", "^2$"


def counted(calls: Any, value: Any) -> Any:
    calls[0] += 1
    return value


@cute.jit
def control(n: Int32) -> Any:
    calls = cute.make_rmem_tensor(1, Int32)
    calls[0] = 0
    if counted(calls, n) > 5:
        n -= 1
    return calls[0]


@cute.jit
def subject(n: Int32) -> Any:
    calls = cute.make_rmem_tensor(1, Int32)
    calls[0] = 0
    while counted(calls, n) > 5:
        n -= 1
    return calls[0]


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
