# /// cutecheck
# title = "/ of integer tensors gives floats in a TensorSSA that claims to hold integers"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "an element of Int32 tensors' 7 / 2 gives 3"
# workaround = "convert the tensor to Float32 first, or divide element by element"
# ///
"""`/` of integer scalars is a Float32, and a TensorSSA works element by element. It does compute Float32
quotients, but keeps the operands' dtype, so whatever reads them next takes them for integers.

It runs on the host. Control: the same of scalars.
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

INPUTS = [7]
RIGHT, SYMPTOM = "3.5", "3.0"


def control(data: cute.Tensor) -> Any:
    return cute.full((2,), data[0], cutlass.Int32)[0] / 2


def subject(data: cute.Tensor) -> Any:
    return (cute.full((2,), data[0], cutlass.Int32) / 2)[0]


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
    print(f"{verdict}: an element of Int32 tensors' 7 / 2 gives {got:.300}; right is {RIGHT}")
    return {"RIGHT": 0, "BUG": 1}.get(verdict, 125)


if __name__ == "__main__":
    sys.exit(main())
