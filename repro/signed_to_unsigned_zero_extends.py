# /// cutecheck
# title = "a negative integer is widened to an unsigned type with zeros"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "Uint64(10) + Int32(-1) gives 4294967305"
# workaround = "widen to the signed type first, as in x.to(cutlass.Int64)"
# ///
"""`Integer` documents its conversions as C's casts, which extend the source's sign, and so does the folded
form. It also hits every operator that promotes, such as a Uint64 address plus a negative Int32 offset.

It runs on the host. Control: the Int32 passes through Int64.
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

INPUTS = [10, -1]
RIGHT, SYMPTOM = "9.0", "4294967305.0"


def control(data: cute.Tensor) -> Any:
    return cutlass.Uint64(data[0]) + cutlass.Int32(data[1]).to(cutlass.Int64)


def subject(data: cute.Tensor) -> Any:
    return cutlass.Uint64(data[0]) + cutlass.Int32(data[1])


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
    print(f"{verdict}: Uint64(10) + Int32(-1) gives {got:.300}; right is {RIGHT}")
    return {"RIGHT": 0, "BUG": 1}.get(verdict, 125)


if __name__ == "__main__":
    sys.exit(main())
