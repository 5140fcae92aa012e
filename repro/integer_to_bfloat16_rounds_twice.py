# /// cutecheck
# title = "a wide integer is rounded twice on its way to BFloat16"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "Int32(16842753).to(BFloat16) gives 16777216"
# workaround = "keep the integer within what Float32 holds exactly, as any up to 2**24 is"
# no_tripwire = "its control is the same code with other data"
# ///
"""2**24 + 2**16 + 1 lies just above the middle of two BFloat16 values, so the upper one is the nearest, which
PTX's cvt.rn.bf16.s32 gives too. The DSL first rounds it to Float32, onto the middle, and then down.

From 4.6 only the host and targets before sm_90 do so, since they lack that instruction. There a cast through
Float64 is rounded twice too, as the compiler skips that step, though a Float64 from memory is rounded once.

It runs on the host. Control: the next integer, which Float32 holds.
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

INPUTS = [2**24 + 2**16 + 1]
RIGHT, SYMPTOM = "16908288.0", "16777216.0"


def control(data: cute.Tensor) -> Any:
    return (cutlass.Int32(data[0]) + 1).to(cutlass.BFloat16)


def subject(data: cute.Tensor) -> Any:
    return cutlass.Int32(data[0]).to(cutlass.BFloat16)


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
    print(f"{verdict}: Int32(16842753).to(BFloat16) gives {got:.300}; right is {RIGHT}")
    return {"RIGHT": 0, "BUG": 1}.get(verdict, 125)


if __name__ == "__main__":
    sys.exit(main())
