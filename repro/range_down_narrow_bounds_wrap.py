# /// cutecheck
# title = "a loop that counts down between Int8 or Int16 bounds gives indices outside them"
# dsl = ">=4.6.0"
# cuda = ">=12"
# gpu = "none"
# symptom = "the result is -157, not 99"
# workaround = "count up, or convert the bounds to Int32"
# ///
"""The index is worked out from start + stop, which wraps in the bounds' type before it is widened.

The Control Flow page says that `range` is the Python built-in. The control counts up between the same
bounds, which releases before 4.6 refuse.
"""

import ctypes
import re
import sys
from typing import Any

try:
    import cutlass.cute as cute
    from cutlass import Constexpr, Int8, Int32, Int64
    from cutlass.cute.runtime import make_ptr
except Exception as error:
    print(f"CANNOT TELL: the DSL can't be imported: {error!r}")
    sys.exit(125)

N, RIGHT, SYMPTOM = 100, "99", "^-157$"


@cute.jit
def control(n: Int32) -> Any:
    last = Int32(0)
    for i in range(Int8(n - 2), Int8(n)):
        last = Int32(i)
    return last


@cute.jit
def subject(n: Int32) -> Any:
    last = Int32(0)
    for i in range(Int8(n), Int8(n - 2), -1):
        last = Int32(i)
    return last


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
