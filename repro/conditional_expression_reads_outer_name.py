# /// cutecheck
# title = "a conditional expression in nested comprehensions reads the function's variable, not the loop's"
# dsl = ">=4.4.0"
# cuda = ">=12"
# gpu = "none"
# symptom = "the result is 202, not 107"
# workaround = "move the expression into a function, and pass it the variables"
# ///
"""Its arms are moved out to the function, and are handed only the innermost comprehension's variables.

Without a variable of that name it is a NameError. A lambda's keyword-only parameters are lost in the same
way. The control is the same with `max`, and 4.3.5 gives the right value.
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

N, RIGHT, SYMPTOM = 1, "107", "^202$"


@cute.jit
def control(n: Int32) -> Any:
    y = n + 100
    return [[max(x, y) for x in (n,)] for y in (n + 5,)][0][0] + y  # noqa: RUF015


@cute.jit
def subject(n: Int32) -> Any:
    y = n + 100
    return [[x if x > y else y for x in (n,)] for y in (n + 5,)][0][0] + y  # noqa: RUF015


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
