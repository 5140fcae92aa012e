# /// cutecheck
# title = "a constant that indexes a nested target becomes a run-time value"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "an error: a run-time value can't index a list"
# workaround = "write the index as a literal"
# diagnostic = ["PHASE_DYNAMIC_INDEX", "ArithValue'>' object cannot be interpreted as an integer"]
# lookalike = ["is used where Python needs a fixed integer", "value as a list index or for loop range"]
# ///
"""In `xs[k][0] += 1` the rewriter takes `k` for a variable that is written, and carries it as an Int32.

A comprehension's own variable does the same to a constant of its name. Nothing writes `k`, and a Python
int is static by the Limitations page.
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

N, RIGHT, SYMPTOM = 1, "11", "PHASE_DYNAMIC_INDEX|cannot be interpreted as an integer"


@cute.jit
def control(n: Int32) -> Any:
    xs, k = [[n], [n]], 1
    if n > 0:
        xs[1][0] += 10
    return xs[k][0]


@cute.jit
def subject(n: Int32) -> Any:
    xs, k = [[n], [n]], 1
    if n > 0:
        xs[k][0] += 10
    return xs[k][0]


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
