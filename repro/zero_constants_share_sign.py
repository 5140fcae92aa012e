# /// cutecheck
# title = "the constant -0.0 becomes 0.0 after a use of 0.0, and the other way round"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "1 * -0.0 gives 0.0"
# workaround = "use only one of the constants 0.0 and -0.0 in a block"
# ///
"""The DSL keeps the constants of a block in a cache, whose keys are compared with Python's ==. An unrelated
statement can't change what a product is.

It runs on the host. Control: no earlier 0.0.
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
RIGHT, SYMPTOM = "-0.0", "0.0"


def control(data: cute.Tensor) -> Any:
    return data[0] * -0.0


def subject(data: cute.Tensor) -> Any:
    _ = data[0] + 0.0
    return data[0] * -0.0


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
    print(f"{verdict}: 1 * -0.0, after an unused 1 + 0.0, gives {got:.300}; right is {RIGHT}")
    return {"RIGHT": 0, "BUG": 1}.get(verdict, 125)


if __name__ == "__main__":
    sys.exit(main())
