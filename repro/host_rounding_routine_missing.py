# /// cutecheck
# title = "host code that rounds to BFloat16 can't be linked, unless the CPU has an instruction for it"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "the JIT does not find __truncdfbf2"
# workaround = "convert in a kernel, or load a libgcc_s.so.1 of GCC 13 or later with ctypes.RTLD_GLOBAL"
# diagnostic = "JIT session error: Symbols not found: [ __trunc*f2 ]"
# lookalike = "RuntimeError: Unknown function"
# ///
"""The compiler calls a routine of libgcc, which the DSL neither ships nor loads. The same cast works in
a kernel. No x86 CPU rounds a Float64 to BFloat16, so this shows on all. On one without AVX512-BF16 it also
shows for a Float32, and so for all arithmetic on BFloat16.

It runs on the host. Control: a cast to Float32.
"""

import ctypes
import os
import platform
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

INPUT, RIGHT = 2.0**24 + 1, "16777216.0"
ROUTINE = "__truncdfbf2"


def control(data: cute.Tensor) -> Any:
    return cutlass.Float32(data[0])


def subject(data: cute.Tensor) -> Any:
    return cutlass.BFloat16(data[0])


@cute.jit
def on_host(pointer: cute.Pointer, compute: cutlass.Constexpr) -> None:
    data = cute.make_tensor(pointer, 1)
    data[0] = cutlass.Float64(compute(data))


def outcome(compute: Any) -> str:
    """The result, or the error on one line."""
    memory = ctypes.c_double(INPUT)
    try:
        pointer = make_ptr(cutlass.Float64, ctypes.addressof(memory))
        cute.compile(on_host, pointer, compute)(pointer)
    except Exception as error:
        return " ".join(re.sub(r"\x1b\[[\d;]*m", "", f"{type(error).__name__}: {error}").split())
    return str(memory.value)


def main() -> int:
    if platform.machine() != "x86_64":
        print("CANNOT TELL: this is no x86 CPU, and the host's code depends on the CPU")
        return 125
    if (got := outcome(control)) != RIGHT:
        print(f"CANNOT TELL: the control gives {got:.300}")
        return 125
    got = outcome(subject)
    if got == RIGHT and hasattr(ctypes.CDLL(None), ROUTINE):
        print(f"CANNOT TELL: something in this process has loaded {ROUTINE}")
        return 125
    missing = re.search(rf"Symbols not found: \[ {ROUTINE} \]|Unknown function", got)
    verdict = "RIGHT" if got == RIGHT else "BUG" if missing else "OTHER SYMPTOM"
    print(f"{verdict}: BFloat16({INPUT}) gives {missing[0] if missing else got:.300}; right is {RIGHT}")
    return {"RIGHT": 0, "BUG": 1}.get(verdict, 125)


def explains(finding: Any) -> bool:
    """Tells `cutecheck hunt` which of its findings are this bug."""
    is_unlinked = re.search(r"not found: \[ __truncsfbf2|RuntimeError: Unknown function", finding.symptom)
    return bool(is_unlinked) and "BFloat16" in str(finding.facts) and not finding.facts.get("in_kernel")


if __name__ == "__main__":
    sys.exit(main())
