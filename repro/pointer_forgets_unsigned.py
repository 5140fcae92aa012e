# /// cutecheck
# title = "a tensor made of a pointer to an unsigned type has signed elements"
# upstream = "https://github.com/tile-ai/tilelang/issues/2974"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "a Uint8 element of 200 gives -56"
# workaround = "read through the original tensor, or convert each element to the unsigned type"
# ///
"""A tensor's elements have its pointer's type. Here the pointer comes from recast_ptr; make_ptr and a
tensor's iterator lose the sign in the same way.

It runs on the host. Control: the tensor that the pointer was taken from.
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

INPUTS = [200]
RIGHT, SYMPTOM = "200.0", "-56.0"


def control(data: cute.Tensor) -> Any:
    registers = cute.make_rmem_tensor(1, cutlass.Uint8)
    registers[0] = cutlass.Uint8(data[0])
    return registers[0]


def subject(data: cute.Tensor) -> Any:
    registers = cute.make_rmem_tensor(1, cutlass.Uint8)
    registers[0] = cutlass.Uint8(data[0])
    return cute.make_tensor(cute.recast_ptr(registers.iterator, dtype=cutlass.Uint8), 1)[0]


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
    print(f"{verdict}: a Uint8 element of 200 gives {got:.300}; right is {RIGHT}")
    return {"RIGHT": 0, "BUG": 1}.get(verdict, 125)


if __name__ == "__main__":
    sys.exit(main())
