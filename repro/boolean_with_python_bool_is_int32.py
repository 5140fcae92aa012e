# /// cutecheck
# title = "a Boolean plus a Python bool is an Int32, not a Boolean"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "Boolean(True) + True gives 2"
# workaround = "wrap the Python bool in cutlass.Boolean"
# no_tripwire = "the sum is what Python gives, so code that has it may well mean it"
# ///
"""`as_numeric` documents a Python bool as a Boolean, and `_binary_op_type_promote` the sum of two as a
Boolean, as in numpy.

It runs on the host. Control: the bool is wrapped in Boolean.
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

INPUTS = [1]
RIGHT, SYMPTOM = "1.0", "2.0"


def control(data: cute.Tensor) -> Any:
    return cutlass.Boolean(data[0]) + cutlass.Boolean(True)


def subject(data: cute.Tensor) -> Any:
    return cutlass.Boolean(data[0]) + True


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
    print(f"{verdict}: Boolean(True) + True gives {got:.300}; right is {RIGHT}")
    return {"RIGHT": 0, "BUG": 1}.get(verdict, 125)


if __name__ == "__main__":
    sys.exit(main())
