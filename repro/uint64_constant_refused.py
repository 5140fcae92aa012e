# /// cutecheck
# title = "min, max, `and` and `or` refuse a Uint64 constant of 2**63 or more"
# upstream = "https://github.com/NVIDIA/cutlass/issues/3312"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "an error: std::bad_cast, or incompatible function arguments"
# workaround = "use a constant below 2**63"
# diagnostic = [
#   "rejected one of its arguments: std::bad_cast",
#   "RuntimeError: std::bad_cast",
#   "get(): incompatible function arguments ... IntegerAttr",
# ]
# lookalike = ["std::bad_cast", "get(): incompatible function arguments"]
# ///
"""It is a value of the type, which the other operators take from 4.6.1. The type's largest value is the usual
start of a minimum.

It runs on the host. Control: the constant 2**63 - 1.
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
RIGHT, SYMPTOM = "7.0", "bad_cast|incompatible function arguments"


def control(data: cute.Tensor) -> Any:
    return cutlass.min(cutlass.Uint64(data[0]), cutlass.Uint64(2**63 - 1))


def subject(data: cute.Tensor) -> Any:
    return cutlass.min(cutlass.Uint64(data[0]), cutlass.Uint64(2**64 - 1))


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
    print(f"{verdict}: min(x, Uint64(2**64 - 1)) gives {got:.300}; right is {RIGHT}")
    return {"RIGHT": 0, "BUG": 1}.get(verdict, 125)


if __name__ == "__main__":
    sys.exit(main())
