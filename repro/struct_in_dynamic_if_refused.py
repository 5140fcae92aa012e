# /// cutecheck
# title = "a cute.struct can't be used inside a run-time if"
# upstream = "https://github.com/NVIDIA/cutlass/issues/3268"
# dsl = "<4.6.0"
# cuda = ">=12"
# gpu = "none"
# symptom = "an error: The 'if' statement encountered a user-defined Python object"
# workaround = "take the field's tensor before the if"
# diagnostic = "statement encountered a user-defined Python object"
# ///
"""Thread 0 stores to a field of a struct in shared memory. The kernel is compiled, and not run.

Control: the field's tensor is taken before the `if`.
Subject: it is taken inside.
"""

import os
import re
import sys
from collections.abc import Callable
from typing import Any

for inherited in [name for name in os.environ if name.startswith("CUTE_DSL_")]:
    del os.environ[inherited]
# Code for another target than this one is compiled but never loaded, so it needs no driver.
os.environ["CUTE_DSL_ARCH"] = "sm_89"

try:
    import cutlass
    import cutlass.cute as cute
    import cutlass.utils

    # SmemAllocator moved from utils to memory in 4.8.
    memory = cutlass.memory if hasattr(cutlass, "memory") else cutlass.utils
except Exception as error:
    print("CANNOT TELL: the DSL can't be imported:", *str(error).split())
    sys.exit(125)

SYMPTOM = "The 'if' statement encountered a user-defined Python object"


def allocate_storage() -> Any:
    @cute.struct
    class Storage:
        values: cute.struct.MemRange[cutlass.Int32, 4]

    return memory.SmemAllocator().allocate(Storage)


@cute.kernel
def field_before_if() -> None:
    sValues = allocate_storage().values.get_tensor(cute.make_layout(4))
    if cute.arch.thread_idx()[0] == 0:
        sValues[0] = 1


@cute.kernel
def field_inside_if() -> None:
    storage = allocate_storage()
    if cute.arch.thread_idx()[0] == 0:
        sValues = storage.values.get_tensor(cute.make_layout(4))
        sValues[0] = 1


@cute.jit
def launch(kernel: cutlass.Constexpr) -> None:
    kernel().launch(grid=(1, 1, 1), block=(32, 1, 1))


def build(kernel: object) -> str:
    cute.compile(launch, kernel, options="--gpu-arch sm_90a")
    return "a kernel"


def attempt(call: Callable[[], object]) -> str:
    """What the call returns or raises, on one line."""
    try:
        text = str(call())
    except Exception as error:
        text = f"{type(error).__name__}: {error}"
    return " ".join(re.sub(r"\x1b\[[\d;]*m", "", text).split())


def main() -> int:
    control = attempt(lambda: build(field_before_if))
    if control != "a kernel":
        print(f"CANNOT TELL: the field before the if gives {control:.300}")
        return 125
    got = attempt(lambda: build(field_inside_if))
    if got == "a kernel":
        print("RIGHT: the field inside the if compiles")
        return 0
    if SYMPTOM in got:
        print(f"BUG: the field inside the if gives: {SYMPTOM}; right is a kernel")
        return 1
    print(f"OTHER SYMPTOM: the field inside the if gives {got:.300}; right is a kernel")
    return 125


if __name__ == "__main__":
    sys.exit(main())
