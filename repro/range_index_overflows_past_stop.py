# /// cutecheck
# title = "range goes on past its stop when the next index would leave the type"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "the result is 10, not 2"
# workaround = "keep the stop plus the step within the index's type"
# no_tripwire = "its control is the same code with other data"
# ///
"""The index wraps to below the stop, so `range(0, 2**31 - 1, 2)` never ends.

The Control Flow page says that `range` is the Python built-in: every bound and index here fits an Int32,
and the control's smaller stop gives the same two indices.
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

N, RIGHT, SYMPTOM = 2000000000, "2", "^10$"


@cute.jit
def control(n: Int32) -> Any:
    trips = Int32(0)
    for _i in range(0, n // 2, 750_000_000):
        trips += 1
    return trips


@cute.jit
def subject(n: Int32) -> Any:
    trips = Int32(0)
    for _i in range(0, n, 1_500_000_000):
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
