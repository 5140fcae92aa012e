# /// cutecheck
# title = "range takes an unsigned bound whose top bit is set for a negative number"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "the result is 0, not 4"
# workaround = "write a while loop"
# ///
"""So a loop across 2**31 makes no trips, an empty one may not end, and a Uint8 index of 128 is -128.

The Control Flow page says that `range` is the Python built-in, and the control's `while` compares the same
bounds as unsigned.
"""

import ctypes
import re
import sys
from typing import Any

try:
    import cutlass.cute as cute
    from cutlass import Constexpr, Int32, Int64, Uint32
    from cutlass.cute.runtime import make_ptr
except Exception as error:
    print(f"CANNOT TELL: the DSL can't be imported: {error!r}")
    sys.exit(125)

N, RIGHT, SYMPTOM = 2147483646, "4", "^0$"


@cute.jit
def control(n: Int32) -> Any:
    i, stop, trips = Uint32(n), Uint32(n) + Uint32(4), Int32(0)
    while i < stop:
        i += Uint32(1)
        trips += 1
    return trips


@cute.jit
def subject(n: Int32) -> Any:
    i, stop, trips = Uint32(n), Uint32(n) + Uint32(4), Int32(0)
    for _ in range(i, stop):
        trips += 1
    return trips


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
