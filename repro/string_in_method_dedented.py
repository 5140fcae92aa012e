# /// cutecheck
# title = "a string of several lines in a jitted method loses some of its spaces"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "the result is 11, not 15"
# workaround = "keep the string outside the jitted method"
# ///
"""The method's text is dedented before it is parsed, its string literals too.

The control's plain method holds the same literal.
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

N, RIGHT, SYMPTOM = 0, "15", "^11$"


class Texts:
    def plain(self) -> int:
        return len("""one
        two""")

    @cute.jit
    def jitted(self) -> int:
        return len("""one
        two""")


@cute.jit
def control(n: Int32) -> Any:
    return Texts().plain()


@cute.jit
def subject(n: Int32) -> Any:
    return Texts().jitted()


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
