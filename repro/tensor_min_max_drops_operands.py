# /// cutecheck
# title = "min and max of three or more tensors ignore all but the first two"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "max of tensors of 1, 2 and 3 gives 2"
# workaround = "nest calls of two tensors each"
# ///
"""`cutlass.max(a, b, c, ...)` is documented as the maximum of all its arguments, and is so for scalars.

It runs on the host. Control: two calls of two tensors.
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

INPUTS = [1, 2, 3]
RIGHT, SYMPTOM = "3.0", "2.0"


def control(data: cute.Tensor) -> Any:
    a, b, c = (cute.full((2,), data[index], cutlass.Float32) for index in range(3))
    return cutlass.max(cutlass.max(a, b), c)[0]


def subject(data: cute.Tensor) -> Any:
    a, b, c = (cute.full((2,), data[index], cutlass.Float32) for index in range(3))
    return cutlass.max(a, b, c)[0]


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
    print(f"{verdict}: max of tensors of 1, 2 and 3 gives {got:.300}; right is {RIGHT}")
    return {"RIGHT": 0, "BUG": 1}.get(verdict, 125)


if __name__ == "__main__":
    sys.exit(main())
