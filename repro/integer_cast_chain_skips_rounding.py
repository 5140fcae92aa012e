# /// cutecheck
# title = "an integer cast to a float and then to a narrower one skips the first rounding"
# dsl = ">=4.6.0"
# cuda = ">=12"
# gpu = "none"
# symptom = "Int64 to Float64 to Float32 gives 4.611686568183202e+18"
# workaround = "pass the wider float through memory between the two casts"
# ///
"""2**62 + 2**38 + 1 becomes the Float64 2**62 + 2**38, the middle of two Float32 values, and that becomes
2**62. The compiler makes one cast of the two, so the result depends on whether it sees both.

It runs on the host. Control: the same Float64, from memory.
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

INPUTS = [2**62 + 2**38]
RIGHT, SYMPTOM = "4.611686018427388e+18", "4.611686568183202e+18"


def control(data: cute.Tensor) -> Any:
    return data[0].to(cutlass.Float32)


def subject(data: cute.Tensor) -> Any:
    return (cutlass.Int64(data[0]) + 1).to(cutlass.Float64).to(cutlass.Float32)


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
    print(f"{verdict}: Int64 to Float64 to Float32 gives {got:.300}; right is {RIGHT}")
    return {"RIGHT": 0, "BUG": 1}.get(verdict, 125)


if __name__ == "__main__":
    sys.exit(main())
