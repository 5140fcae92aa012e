# /// cutecheck
# title = "a loop whose index is already a variable carries none of the variables beside it"
# dsl = "<4.5.1"
# cuda = ">=12"
# gpu = "none"
# symptom = "the result is 2, not 101"
# workaround = "give the loop's index a name that is not yet in use"
# ///
"""The rewriter drops the index's whole scope from those that it knows.

The control only renames the index.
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

N, RIGHT, SYMPTOM = 2, "101", "^2$"


@cute.jit
def control(n: Int32) -> Any:
    i = total = n
    for j in range(n):
        total = j + 100
    return total + i * 0


@cute.jit
def subject(n: Int32) -> Any:
    i = total = n
    for i in range(n):
        total = i + 100
    return total + i * 0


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
