# /// cutecheck
# title = "a field that is assigned after an item in one statement changes even if its branch is not taken"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "the result is 100, not 1"
# workaround = "put the field before the item, or give each its own statement"
# ///
"""After a target such as `items[0]`, the rewriter takes the statement's other targets as read, not written.

So the object is not carried out of a run-time if or loop, and keeps what tracing left in it. If that value
was computed inside, the IR is invalid: an operand does not dominate its use. `items[0] = state.x = ...` does
the same. The Control Flow page gives `if` Python's meaning, and the control differs only in the targets'
order.
"""

import ctypes
import re
import sys
from types import SimpleNamespace
from typing import Any

try:
    import cutlass.cute as cute
    from cutlass import Constexpr, Int32, Int64
    from cutlass.cute.runtime import make_ptr
except Exception as error:
    print(f"CANNOT TELL: the DSL can't be imported: {error!r}")
    sys.exit(125)

N, RIGHT, SYMPTOM = 0, "1", "^100$"


@cute.jit
def control(n: Int32) -> Any:
    items, state, other = [n], SimpleNamespace(x=n + 1), n + 100
    if n > 0:
        state.x, items[0] = other, other
    return state.x


@cute.jit
def subject(n: Int32) -> Any:
    items, state, other = [n], SimpleNamespace(x=n + 1), n + 100
    if n > 0:
        items[0], state.x = other, other
    return state.x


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
