# /// cutecheck
# title = "reduce with MIN or MAX builds invalid IR for an integer tensor"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "an error: unsupported reduction type"
# workaround = "reduce as Float32, if that holds the values exactly"
# diagnostic = "unsupported reduction type * for kind"
# ///
"""`reduce` lists MIN and MAX for any tensor, and picks the floats' operations whatever the type. With a
partial profile the error comes later, from LLVM.

It runs on the host. Control: Float32.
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
RIGHT, SYMPTOM = "7.0", "unsupported reduction type"


def control(data: cute.Tensor) -> Any:
    return cute.full((2,), data[0], cutlass.Float32).reduce(cute.ReductionOp.MAX, 0, 0)


def subject(data: cute.Tensor) -> Any:
    return cutlass.Int32(cute.full((2,), data[0], cutlass.Int32).reduce(cute.ReductionOp.MAX, 0, 0))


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
    verdict = "RIGHT" if got == RIGHT else "BUG" if re.search(SYMPTOM, got) else "OTHER SYMPTOM"
    print(f"{verdict}: the maximum of Int32 gives {got:.300}; right is {RIGHT}")
    return {"RIGHT": 0, "BUG": 1}.get(verdict, 125)


if __name__ == "__main__":
    sys.exit(main())
