# /// cutecheck
# title = "printf of a Float32 or Float16 tensor in host code prints other numbers"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "it prints numbers that the tensor does not hold"
# workaround = "print a tensor of Float64"
# ///
"""A tensor that holds 100.0 twice is printed by cute.printf, in host code.

Control: of Float64.
Subject: of Float32.
"""

import ctypes
import os
import re
import sys
import tempfile
from collections.abc import Callable

for inherited in [name for name in os.environ if name.startswith("CUTE_DSL_")]:
    del os.environ[inherited]
# Host code runs with no GPU, though before 4.5 it needs a driver.
os.environ["CUTE_DSL_ARCH"] = "sm_90a"

try:
    import cutlass
    import cutlass.cute as cute
except Exception as error:
    print("CANNOT TELL: the DSL can't be imported:", *str(error).split())
    sys.exit(125)


@cute.jit
def show(dtype: cutlass.Constexpr) -> None:
    tensor = cute.make_rmem_tensor(2, dtype)
    tensor.fill(100.0)
    cute.printf("{}", tensor)


def printed(dtype: type) -> list[float]:
    compiled = cute.compile(show, dtype)
    with tempfile.TemporaryFile("w+") as log, os.fdopen(os.dup(1), "w") as usual:
        os.dup2(log.fileno(), 1)
        try:
            compiled()
        finally:
            ctypes.CDLL(None).fflush(None)
            os.dup2(usual.fileno(), 1)
        log.seek(0)
        return [float(number) for number in re.findall(r"-?(?:\d+\.\d+|nan|inf)", log.read())]


def attempt(call: Callable[[], object]) -> str:
    try:
        return str(call())
    except Exception as error:
        return " ".join(f"raises {type(error).__name__}: {error}".split())


def main() -> int:
    control, got = attempt(lambda: printed(cutlass.Float64)), attempt(lambda: printed(cutlass.Float32))
    if control != "[100.0, 100.0]":
        print(f"CANNOT TELL: the control gives {control:.300}")
        return 125
    if got == "[100.0, 100.0]":
        print(f"RIGHT: Float32 gives {got:.300}")
        return 0
    is_the_bug = got.startswith("[")
    verdict = "BUG" if is_the_bug else "OTHER SYMPTOM"
    print(f"{verdict}: Float32 gives {got:.300}; right is [100.0, 100.0]")
    return 1 if is_the_bug else 125


if __name__ == "__main__":
    sys.exit(main())
