# /// cutecheck
# title = "a helper's append to a list takes effect though its run-time branch is not taken"
# upstream = "https://github.com/NVIDIA/cutlass/pull/3480"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "the result is 70001, not 70000"
# workaround = "change a list's length only under const_expr"
# ///
"""A list that is only passed to a helper is not checked for a change of structure.

Right is Python's sum, or the refusal that the DSL gives when the `append` stands in the `if` itself.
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

N, RIGHT, SYMPTOM = 1, "70000", "^70001$"


def append_one(xs: list[int]) -> None:
    xs.append(1)


@cute.jit
def control(n: Int32) -> Any:
    xs = [70000]
    if const_expr(False):
        append_one(xs)
    return sum(xs)


@cute.jit
def subject(n: Int32) -> Any:
    xs = [70000]
    if n > 5:
        append_one(xs)
    return sum(xs)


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
    if re.search(r"`xs`", got := on_host(subject)):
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
