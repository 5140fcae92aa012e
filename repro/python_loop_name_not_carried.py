# /// cutecheck
# title = "a change to a name bound in a loop over a tuple is lost after a run-time if or loop"
# dsl = ">=4.9.0"
# cuda = ">=12"
# gpu = "none"
# symptom = "the result is 1, not 101"
# workaround = "assign to the name once outside the loop over the tuple"
# ///
"""A loop over a Python tuple or list runs while tracing, but the rewriter forgets the names that it binds.

The variable is defined before the `if`, as the Limitations page asks, and 4.8.1 gives the right value.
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

N, RIGHT, SYMPTOM = 1, "101", "^1$"


@cute.jit
def control(n: Int32) -> Any:
    x = n
    if n > 0:
        x = n + 100
    return x


@cute.jit
def subject(n: Int32) -> Any:
    for item in (n, n):
        x = item
    if n > 0:
        x = n + 100
    return x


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
