# /// cutecheck
# title = "a list that is the only variable of an if with an elif is taken for several variables"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "a bare AssertionError"
# workaround = "write the elif as a second if"
# diagnostic = "assert len(lhs.child_treedefs) == len(rhs.child_treedefs)"
# ///
"""A region's results come back as a list, or bare if there is one, so one list is mistaken for many results.

`[a] if c else [b]` gives a scalar for the same reason. The Limitations page lets a list hold run-time
values, and the control differs only in spelling `elif` as a second `if`.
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

N, RIGHT, SYMPTOM = 1, "22", "^AssertionError"


@cute.jit
def control(n: Int32) -> Any:
    xs = [n, n]
    if n == 0:
        xs[0] += 10
    if n == 1:
        xs[1] += 20
    return xs[0] + xs[1]


@cute.jit
def subject(n: Int32) -> Any:
    xs = [n, n]
    if n == 0:
        xs[0] += 10
    elif n == 1:
        xs[1] += 20
    return xs[0] + xs[1]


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
