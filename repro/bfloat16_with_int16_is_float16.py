# /// cutecheck
# title = "BFloat16 with a 16-bit integer is promoted to Float16, and overflows"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "BFloat16(2**20) * Int16(1) gives inf"
# workaround = "convert the integer to BFloat16 first"
# ///
"""`_binary_op_type_promote` documents that the integer is converted to the float's type. Float16 is the type
of neither operand, and ends at 65504.

It runs on the host. Control: an Int8.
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

INPUTS = [1048576, 1]
RIGHT, SYMPTOM = "1048576.0", "inf"


def control(data: cute.Tensor) -> Any:
    return cutlass.BFloat16(cutlass.Float32(data[0])) * cutlass.Int8(data[1])


def subject(data: cute.Tensor) -> Any:
    return cutlass.BFloat16(cutlass.Float32(data[0])) * cutlass.Int16(data[1])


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
    ctypes.CDLL("libgcc_s.so.1", ctypes.RTLD_GLOBAL)  # with it, more CPUs can round to BFloat16
    if (got := outcome(control)) != RIGHT:
        print(f"CANNOT TELL: the control gives {got:.300}")
        return 125
    got = outcome(subject)
    verdict = "RIGHT" if got == RIGHT else "BUG" if got == SYMPTOM else "OTHER SYMPTOM"
    print(f"{verdict}: BFloat16(2**20) * Int16(1) gives {got:.300}; right is {RIGHT}")
    return {"RIGHT": 0, "BUG": 1}.get(verdict, 125)


if __name__ == "__main__":
    sys.exit(main())
