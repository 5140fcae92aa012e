# /// cutecheck
# title = "a name from a const_expr arm that is not taken is carried by a later run-time region"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "an error: the name is None on one path and Int32 on another"
# workaround = "give the temporary in the run-time region a name of its own"
# diagnostic = ["has type `None` on one path and * on another", "is None prior to this * and update to"]
# ///
"""It starts the region as None, so a temporary of the same name is refused for changing its type.

By the Control Flow page such an arm is left out, and then the subject is the control.
"""

import ctypes
import re
import sys
from typing import Any

try:
    import cutlass.cute as cute
    from cutlass import Constexpr, Int32, Int64, const_expr
    from cutlass.cute.runtime import make_ptr
except Exception as error:
    print(f"CANNOT TELL: the DSL can't be imported: {error!r}")
    sys.exit(125)

N, RIGHT, SYMPTOM = 1, "11", "`temporary` (has type `None`|is None)"


@cute.jit
def control(n: Int32) -> Any:
    if n > 0:
        temporary = n + 10
        n = temporary
    return n


@cute.jit
def subject(n: Int32) -> Any:
    if const_expr(False):
        temporary = n
    if n > 0:
        temporary = n + 10
        n = temporary
    return n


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
