# /// cutecheck
# title = "`:=` in an arm of a conditional expression does not change the variable that it names"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "the result is 103 (1103 on 4.3), not 203"
# workaround = "write an if statement"
# ///
"""Each arm is moved into a function of its own, where `:=` binds a local.

In Python it binds in the enclosing function, as it does in the control's `if`. 4.3 runs both arms instead,
so there the variable changes whichever is chosen.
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

N, RIGHT, SYMPTOM = 1, "203", "^(103|1103)$"


@cute.jit
def control(n: Int32) -> Any:
    x = y = z = n
    if n > 0:
        y = (x := n + 100)
    if n < 0:
        z = (x := n + 1000)
    return x + y + z


@cute.jit
def subject(n: Int32) -> Any:
    x = n
    y = (x := n + 100) if n > 0 else n
    z = (x := n + 1000) if n < 0 else n
    return x + y + z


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
