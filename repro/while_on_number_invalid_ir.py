# /// cutecheck
# title = "while with a run-time number as its condition builds invalid IR"
# dsl = "<4.9.0"
# cuda = ">=12"
# gpu = "none"
# symptom = "IR verification fails at scf.condition"
# workaround = "compare the number with 0"
# diagnostic = "'scf.condition' op operand #0 must be 1-bit signless integer"
# ///
"""The number is not compared with zero first.

The Control Flow page gives `if`, `for` and `while` Python's meaning, and `if n:` does so.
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

N, RIGHT, SYMPTOM = 3, "3", "scf.condition"


@cute.jit
def control(n: Int32) -> Any:
    trips = Int32(0)
    while n != 0:
        n, trips = n - 1, trips + 1
    return trips


@cute.jit
def subject(n: Int32) -> Any:
    trips = Int32(0)
    while n:
        n, trips = n - 1, trips + 1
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
