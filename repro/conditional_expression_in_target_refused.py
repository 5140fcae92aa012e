# /// cutecheck
# title = "a conditional expression in an assignment's target, or in a with, breaks the rewriter"
# dsl = ">=4.4.0"
# cuda = ">=12"
# gpu = "none"
# symptom = "TypeError: expected some sort of expr, but got a FunctionDef"
# workaround = "give the conditional expression a name on the line before"
# diagnostic = "expected some sort of *, but got <ast.FunctionDef"
# ///
"""`tensor[i if c else j] = v` puts the arms' functions into the statement's list of targets.

It is plain Python, the control names the same index first, and 4.3.5 takes it.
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

N, RIGHT, SYMPTOM = 1, "7", "TypeError: expected some sort of expr"


@cute.jit
def control(n: Int32) -> Any:
    cells = cute.make_rmem_tensor(2, Int32)
    cells.fill(0)
    index = 0 if n > 0 else 1
    cells[index] = 7
    return cells[0]


@cute.jit
def subject(n: Int32) -> Any:
    cells = cute.make_rmem_tensor(2, Int32)
    cells.fill(0)
    cells[0 if n > 0 else 1] = 7
    return cells[0]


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
