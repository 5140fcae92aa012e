# /// cutecheck
# title = "a loop that counts down can't name its index min, max, any or all"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "AttributeError: 'Name' object has no attribute 'lineno'"
# workaround = "give the index another name, or count up"
# diagnostic = "'Name' object has no attribute 'lineno'"
# ///
"""The rewriter takes its own mention of the index for the builtin, and fails on a node with no line number.

The control counts up with the same name.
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

N, RIGHT, SYMPTOM = 2, "5", "has no attribute 'lineno'"


@cute.jit
def control(n: Int32) -> Any:
    total = n
    for max in range(1, n + 1):
        total += max
    return total


@cute.jit
def subject(n: Int32) -> Any:
    total = n
    for max in range(n, 0, -1):
        total += max
    return total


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
