# /// cutecheck
# title = "a lambda called in a run-time region reads a variable as it was before the region"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "the result is 2, not 102"
# workaround = "read the variable directly, or pass it to the lambda"
# ///
"""The region's body works on copies of what it carries, and the lambda still refers to the original.

Right is Python's value, or the refusal that the DSL gives for the same closure written with `def`.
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

N, RIGHT, SYMPTOM = 1, "102", "^2$"


@cute.jit
def control(n: Int32) -> Any:
    x, total = n, n
    for _ in range(n):
        x += 100
        total += x
    return total


@cute.jit
def subject(n: Int32) -> Any:
    x, total = n, n
    current = lambda: x  # noqa: E731
    for _ in range(n):
        x += 100
        total += current()
    return total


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
    if re.search(r"(?i)closure", got := on_host(subject)):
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
