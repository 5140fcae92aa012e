# /// cutecheck
# title = "a change to a dataclass's Constexpr field in a run-time region is dropped without a word"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "the result is 2, not 3"
# workaround = "change the field only under const_expr, or make it a run-time value"
# ///
"""The object is rebuilt after the region with the constants that it had before.

Right is the new value, or a refusal: the Limitations page allows no static value to change at run time.
"""

import ctypes
import re
import sys
from dataclasses import dataclass
from typing import Any

try:
    import cutlass.cute as cute
    from cutlass import Constexpr, Int32, Int64, const_expr
    from cutlass.cute.runtime import make_ptr
except Exception as error:
    print(f"CANNOT TELL: the DSL can't be imported: {error!r}")
    sys.exit(125)

N, RIGHT, SYMPTOM = 1, "3", "^2$"


@dataclass(frozen=True)
class State:
    scale: Constexpr
    x: Int32


@cute.jit
def control(n: Int32) -> Any:
    state = State(2, n)
    if const_expr(True):
        state = State(3, n)
    return state.scale


@cute.jit
def subject(n: Int32) -> Any:
    state = State(2, n)
    if n > 0:
        state = State(3, n)
    return state.scale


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
    if re.search(r"`state", got := on_host(subject)):
        print(f"RIGHT: it is refused with {got:.300}")
        return 0
    if (got := on_host(subject)) == RIGHT:
        print(f"RIGHT: subject({N}) gives {got}")
        return 0
    shows = re.search(SYMPTOM, got)
    print(f"{'BUG' if shows else 'OTHER SYMPTOM'}: subject({N}) gives {got:.300}; right is {RIGHT}")
    return 1 if shows else 125


if __name__ == "__main__":
    sys.exit(main())
