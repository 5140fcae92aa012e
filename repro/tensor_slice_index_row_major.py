# /// cutecheck
# title = "slicing a TensorSSA counts an index into a nested mode from the wrong end"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "element 0 of the slice [None, 1] gives 2"
# workaround = "slice the tensor before loading it"
# ///
"""In CuTe an index into a nested mode counts its first mode fastest. So do a slice of the tensor in memory,
and the TensorSSA's own element [0, 1]. An MMA's accumulator has such modes.

It runs on the host. Control: the tensor is sliced before it is loaded.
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

INPUTS = [0, 1, 2, 3, 4, 5]
RIGHT, SYMPTOM = "1.0", "2.0"


def control(data: cute.Tensor) -> Any:
    return cute.make_tensor(data.iterator, (1, (2, 3)))[None, 1].load()[0]


def subject(data: cute.Tensor) -> Any:
    return cute.make_tensor(data.iterator, (1, (2, 3))).load()[None, 1][0]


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
    print(f"{verdict}: element 0 of the slice [None, 1] gives {got:.300}; right is {RIGHT}")
    return {"RIGHT": 0, "BUG": 1}.get(verdict, 125)


if __name__ == "__main__":
    sys.exit(main())
