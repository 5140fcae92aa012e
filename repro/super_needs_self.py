# /// cutecheck
# title = "super() fails in a jitted method whose first parameter is not named self"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "NameError: name 'self' is not defined"
# workaround = "call super() from a plain method, or name the first parameter self"
# diagnostic = "name 'self' is not defined"
# ///
"""The rewriter spells it out as `super(__class__, self)`.

Python uses the first parameter, whatever its name, as the control's plain class method does.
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

N, RIGHT, SYMPTOM = 2, "3", "name 'self' is not defined"


class Base:
    @classmethod
    def add_one(cls, x: Int32) -> Int32:
        return x + 1


class Derived(Base):
    @classmethod
    def plain(cls, x: Int32) -> Int32:
        return super().add_one(x)

    @classmethod
    @cute.jit
    def jitted(cls, x: Int32) -> Int32:
        return super().add_one(x)


@cute.jit
def control(n: Int32) -> Any:
    return Derived.plain(n)


@cute.jit
def subject(n: Int32) -> Any:
    return Derived.jitted(n)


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
