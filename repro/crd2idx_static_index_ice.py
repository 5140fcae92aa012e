# /// cutecheck
# title = "crd2idx of a static index into a nested run-time shape is an internal compiler error"
# dsl = ">=4.6.0"
# cuda = ">=12"
# gpu = "none"
# symptom = "an ICE: Failure while creating the ExecutionEngine"
# workaround = "pass the index as a run-time value"
# diagnostic = "LLVM Translation failed for operation: builtin.unrealized_conversion_cast"
# lookalike = "Failure while creating the ExecutionEngine"
# ///
"""crd2idx takes the index 1 through ((2,n),2):((1,2),4), where n is 2 at run time. The offset is 1.

Control: the index comes at run time too.
Subject: the index is static. LLVM's translation meets a builtin.unrealized_conversion_cast.
"""

import ctypes
import os
import re
import sys
from typing import Any

for inherited in [name for name in os.environ if name.startswith("CUTE_DSL_")]:
    del os.environ[inherited]
# Host code runs with no GPU, though before 4.5 it needs a driver.
os.environ["CUTE_DSL_ARCH"] = "sm_90a"

try:
    import cutlass
    import cutlass.cute as cute
    from cutlass.cute.runtime import make_ptr
except Exception as error:
    print("CANNOT TELL: the DSL can't be imported:", *str(error).split())
    sys.exit(125)

SYMPTOM = "Failure while creating the ExecutionEngine"


@cute.jit
def store_offset(start: cute.Pointer, is_static: cutlass.Constexpr) -> None:
    memory = cute.make_tensor(start, cute.make_layout(3))
    layout = cute.make_layout(((2, memory[0]), 2), stride=((1, 2), 4))
    memory[2] = cute.crd2idx(1 if cutlass.const_expr(is_static) else memory[1], layout)


def offset(is_static: bool) -> str:
    """Or the error, on one line."""
    array = (ctypes.c_int32 * 3)(2, 1, -1)
    try:
        start = make_ptr(cutlass.Int32, ctypes.addressof(array))
        cute.compile(store_offset, start, is_static)(start)
    except Exception as error:
        return " ".join(re.sub(r"\x1b\[[\d;]*m", "", f"{type(error).__name__}: {error}").split())
    return str(array[2])


def main() -> int:
    if (control := offset(False)) != "1":
        print(f"CANNOT TELL: a run-time index gives {control:.300}")
        return 125
    got = offset(True)
    status, word = (0, "RIGHT") if got == "1" else (1, "BUG") if SYMPTOM in got else (125, "OTHER SYMPTOM")
    print(f"{word}: a static index gives {got:.300}; right is 1")
    return status


def explains(finding: Any) -> bool:
    """Tells `cutecheck hunt` which of its findings are this bug."""
    if finding.subject != "run-time" or "creating the ExecutionEngine" not in finding.symptom:
        return False
    if not finding.operation.endswith(("crd2idx", "slice_and_offset", "slice_")):
        return False
    nested = [mode for mode in finding.facts["layout"]["modes"] if len(mode) > 1]
    return any("extent" in leaf["run_time"] for mode in nested for leaf in mode)


if __name__ == "__main__":
    sys.exit(main())
