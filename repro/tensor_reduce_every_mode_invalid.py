# /// cutecheck
# title = "reduce builds invalid IR when its profile names every mode"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "an error: 'vector.multi_reduction' op destination type"
# workaround = "pass the profile 0"
# diagnostic = [
#   "'vector.multi_reduction' op destination type 'vector<",
#   "_get_row_and_col_map ... list indices must be integers",
# ]
# ///
"""`reduce` documents that it keeps the modes marked None, and that a full reduction gives a scalar.

It runs on the host. Control: the profile 0.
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
RIGHT, SYMPTOM = "42.0", "'vector.multi_reduction' op destination type"


def control(data: cute.Tensor) -> Any:
    return cute.full((2, 3), data[0], cutlass.Float32).reduce(cute.ReductionOp.ADD, 0.0, 0)


def subject(data: cute.Tensor) -> Any:
    total = cute.full((2, 3), data[0], cutlass.Float32).reduce(cute.ReductionOp.ADD, 0.0, (1, 1))
    return total[0] if isinstance(total, cute.TensorSSA) else total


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
    print(f"{verdict}: the sum with the profile (1, 1) gives {got:.300}; right is {RIGHT}")
    return {"RIGHT": 0, "BUG": 1}.get(verdict, 125)


if __name__ == "__main__":
    sys.exit(main())
