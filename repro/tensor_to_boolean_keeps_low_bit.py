# /// cutecheck
# title = "TensorSSA.to(Boolean) keeps the lowest bit, so 2 is False"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "a tensor of 2 as Boolean gives 0"
# workaround = "compare the tensor with 0, or convert element by element"
# ///
"""`Boolean` documents its conversion as a comparison with 0, and a TensorSSA works element by element. A
float tensor is converted to an integer of one bit.

It runs on the host. Control: the same of a scalar.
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

INPUTS = [2]
RIGHT, SYMPTOM = "1.0", "0.0"


def control(data: cute.Tensor) -> Any:
    return cute.full((2,), data[0], cutlass.Int32)[0].to(cutlass.Boolean)


def subject(data: cute.Tensor) -> Any:
    return cute.full((2,), data[0], cutlass.Int32).to(cutlass.Boolean)[0]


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
    print(f"{verdict}: a tensor of 2 as Boolean gives {got:.300}; right is {RIGHT}")
    return {"RIGHT": 0, "BUG": 1}.get(verdict, 125)


if __name__ == "__main__":
    sys.exit(main())
