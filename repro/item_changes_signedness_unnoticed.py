# /// cutecheck
# title = "an item of a container may change its signedness in a run-time region, and keeps the old one"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "the result is -1, not 4294967295"
# workaround = "give the item its final type before the region"
# ///
"""Only the width of a container's items is checked where paths join, so a Uint32 is read as an Int32.

Right is the value that was stored, or the refusal that the DSL gives when a plain variable changes so.
"""

import ctypes
import re
import sys
from typing import Any

try:
    import cutlass.cute as cute
    from cutlass import Constexpr, Int32, Int64, Uint32
    from cutlass.cute.runtime import make_ptr
except Exception as error:
    print(f"CANNOT TELL: the DSL can't be imported: {error!r}")
    sys.exit(125)

N, RIGHT, SYMPTOM = -1, "4294967295", "^-1$"


@cute.jit
def control(n: Int32) -> Any:
    xs = [Uint32(0)]
    if n < 0:
        xs[0] = Uint32(n)
    return xs[0]


@cute.jit
def subject(n: Int32) -> Any:
    xs = [Int32(0)]
    if n < 0:
        xs[0] = Uint32(n)
    return xs[0]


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
    if re.search(r"`xs", got := on_host(subject)):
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
