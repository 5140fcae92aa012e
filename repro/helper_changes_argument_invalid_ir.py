# /// cutecheck
# title = "a helper that changes its argument under a run-time condition gives invalid IR"
# upstream = "https://github.com/NVIDIA/cutlass/issues/3077"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "IR verification fails: an operand does not dominate its use"
# workaround = "make the change in the run-time region itself, not in a helper"
# diagnostic = "operand #* does not dominate this use"
# ///
"""An object that is only passed to a helper is not carried out of the region, so a value escapes it.

Right is the changed object, as in the control, or a refusal that names it.
"""

import ctypes
import re
import sys
from dataclasses import dataclass
from typing import Any

try:
    import cutlass.cute as cute
    from cutlass import Constexpr, Int32, Int64
    from cutlass.cute.runtime import make_ptr
except Exception as error:
    print(f"CANNOT TELL: the DSL can't be imported: {error!r}")
    sys.exit(125)

N, RIGHT, SYMPTOM = 1, "11", "does not dominate"


@dataclass
class State:
    x: Int32


@cute.jit
def add_ten(state: State) -> None:
    state.x += 10


@cute.jit
def control(n: Int32) -> Any:
    state = State(n)
    if n > 0:
        state.x += 10
    return state.x


@cute.jit
def subject(n: Int32) -> Any:
    state = State(n)
    if n > 0:
        add_ten(state)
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
    if re.search(r"`state`", got := on_host(subject)):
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
