# /// cutecheck
# title = "** takes an unsigned exponent whose top bit is set as negative"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "Uint8(3) ** Uint8(200) gives 0"
# workaround = "keep the exponent's top bit clear: raise to half of it, and square"
# no_tripwire = "its control is the same code with other data"
# ///
"""Integers wrap, so the power is 3**200 modulo 256. An unsigned exponent is never negative.

It runs on the host. Control: the square of 3**100.
"""

import ctypes
import os
import re
import sys
from typing import Any

for inherited in [name for name in os.environ if name.startswith("CUTE_DSL_")]:
    del os.environ[inherited]

try:
    import cutlass
    import cutlass.cute as cute
    from cutlass.cute.runtime import make_ptr
except Exception as error:
    print("CANNOT TELL: the DSL can't be imported:", *str(error).split())
    sys.exit(125)

INPUTS = [3, 200]
RIGHT, SYMPTOM = "161.0", "0.0"


def control(data: cute.Tensor) -> Any:
    half = cutlass.Uint8(data[0]) ** cutlass.Uint8(data[1] / 2)
    return half * half


def subject(data: cute.Tensor) -> Any:
    return cutlass.Uint8(data[0]) ** cutlass.Uint8(data[1])


@cute.jit
def on_host(pointer: cute.Pointer, compute: cutlass.Constexpr) -> None:
    data = cute.make_tensor(pointer, len(INPUTS))
    data[0] = cutlass.Float64(compute(data))


def outcome(compute: Any) -> str:
    """The result, or the error on one line."""
    memory = (ctypes.c_double * len(INPUTS))(*INPUTS)
    try:
        pointer = make_ptr(cutlass.Float64, ctypes.addressof(memory))
        cute.compile(on_host, pointer, compute)(pointer)
    except Exception as error:
        return " ".join(re.sub(r"\x1b\[[\d;]*m", "", f"{type(error).__name__}: {error}").split())
    return str(memory[0])


def main() -> int:
    if (got := outcome(control)) != RIGHT:
        print(f"CANNOT TELL: the control gives {got:.300}")
        return 125
    got = outcome(subject)
    verdict = "RIGHT" if got == RIGHT else "BUG" if got == SYMPTOM else "OTHER SYMPTOM"
    print(f"{verdict}: Uint8(3) ** Uint8(200) gives {got:.300}; right is {RIGHT}")
    return {"RIGHT": 0, "BUG": 1}.get(verdict, 125)


if __name__ == "__main__":
    sys.exit(main())
