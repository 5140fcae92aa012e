# /// cutecheck
# title = "an exported C header declares 32 bits for a 64-bit run-time extent"
# upstream = "https://github.com/NVIDIA/cutlass/issues/3447"
# dsl = ">=4.4.0,<4.6.0"
# cuda = ">=12"
# gpu = "none"
# symptom = "dynamic_shapes is of int32_t"
# no_tripwire = "the compiled code is right; the harm is done in a C program"
# ///
"""The compiled function reads 64 bits there, so it misreads what a C caller gives it.

Control: a 64-bit run-time stride.
Subject: a 64-bit run-time extent.
"""

import os
import pathlib
import re
import sys
import tempfile
from collections.abc import Callable

for inherited in [name for name in os.environ if name.startswith("CUTE_DSL_")]:
    del os.environ[inherited]

try:
    import cutlass
    import cutlass.cute as cute
    from cutlass.cute.runtime import make_fake_tensor
except Exception as error:
    print("CANNOT TELL: an import failed:", *str(error).split())
    sys.exit(125)

RIGHT = "int64_t"


@cute.jit
def take(tensor: cute.Tensor) -> None: ...


def declared(member: str) -> str:
    tensor = make_fake_tensor(cutlass.Int32, (cute.sym_int64(),), (cute.sym_int64(),))
    with tempfile.TemporaryDirectory() as folder:
        cute.compile(take, tensor).export_to_c(folder, "take", "take")
        return " ".join(re.findall(rf"(\w+) {member}\[", pathlib.Path(folder, "take.h").read_text()))


def attempt(call: Callable[[], object]) -> str:
    """What the call returns or raises, on one line."""
    try:
        text = str(call())
    except Exception as error:
        text = f"{type(error).__name__}: {error}"
    return " ".join(re.sub(r"\x1b\[[\d;]*m", "", text).split())


def main() -> int:
    control = attempt(lambda: declared("dynamic_strides"))
    if control != RIGHT:
        print(f"CANNOT TELL: the control gives {control:.300}")
        return 125
    got = attempt(lambda: declared("dynamic_shapes"))
    if got == RIGHT:
        print(f"RIGHT: got {got}")
        return 0
    is_known = got == "int32_t"
    print(f"{'BUG' if is_known else 'OTHER SYMPTOM'}: got {got:.300}; right is {RIGHT}")
    return 1 if is_known else 125


if __name__ == "__main__":
    sys.exit(main())
