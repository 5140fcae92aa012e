# /// cutecheck
# title = "a vector of Booleans is stored with True as the byte 255"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "the bytes are 255"
# workaround = "store the Booleans one by one"
# ///
"""True is the byte 1, for torch and for the DSL's own store of a scalar. Copied out, 255 is no valid bool.

Control: two Trues are stored in a register tensor one by one.
Subject: they are stored as a vector.
"""

import ctypes
import os
import sys
from collections.abc import Callable

for inherited in [name for name in os.environ if name.startswith("CUTE_DSL_")]:
    del os.environ[inherited]
# Host code runs with no GPU, though before 4.5 it needs a driver.
os.environ["CUTE_DSL_ARCH"] = "sm_90a"

try:
    import cutlass
    import cutlass.cute as cute
    from cutlass.cute.runtime import make_ptr
except Exception as error:
    print("CANNOT TELL: the DSL can't be imported:", *str(error).split())
    sys.exit(125)


@cute.jit
def store_trues(start: cute.Pointer, as_vector: cutlass.Constexpr) -> None:
    flags = cute.make_rmem_tensor(2, cutlass.Boolean)
    flags[0], flags[1] = True, True
    if cutlass.const_expr(as_vector):
        flags.store(flags.load())
    cute.autovec_copy(cute.recast_tensor(flags, cutlass.Int8), cute.make_tensor(start, cute.make_layout(2)))


def stored(as_vector: bool) -> list[int]:
    array = (ctypes.c_uint8 * 2)()
    start = make_ptr(cutlass.Int8, ctypes.addressof(array))
    cute.compile(store_trues, start, as_vector)(start)
    return list(array)


def attempt(call: Callable[[], object]) -> str:
    try:
        return str(call())
    except Exception as error:
        return " ".join(f"raises {type(error).__name__}: {error}".split())


def main() -> int:
    control, got = attempt(lambda: stored(False)), attempt(lambda: stored(True))
    if control != "[1, 1]":
        print(f"CANNOT TELL: the control gives {control:.300}")
        return 125
    if got == "[1, 1]":
        print(f"RIGHT: a vector gives {got:.300}")
        return 0
    is_the_bug = got == "[255, 255]"
    verdict = "BUG" if is_the_bug else "OTHER SYMPTOM"
    print(f"{verdict}: a vector gives {got:.300}; right is [1, 1]")
    return 1 if is_the_bug else 125


if __name__ == "__main__":
    sys.exit(main())
