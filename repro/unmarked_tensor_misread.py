# /// cutecheck
# title = "a function compiled for a marked layout reads garbage from an unmarked tensor"
# upstream = "https://github.com/NVIDIA/cutlass/issues/2794"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "it sees another extent than 37"
# workaround = "mark each tensor as the one that the function was compiled for"
# no_tripwire = "it happens in the call of a compiled function, where a check would slow every launch"
# ///
"""An unmarked tensor passes only its address, and an extent is read after that. A refusal would do.

Control: the tensor is marked, as the one that the function was compiled for.
Subject: it is not.
"""

import ctypes
import os
import re
import sys
from collections.abc import Callable

for inherited in [name for name in os.environ if name.startswith("CUTE_DSL_")]:
    del os.environ[inherited]

try:
    import cutlass
    import cutlass.cute as cute
    import torch
    from cutlass.cute.runtime import from_dlpack, make_ptr
except Exception as error:
    print("CANNOT TELL: an import failed:", *str(error).split())
    sys.exit(125)

RIGHT = "37 or a refusal"


@cute.jit
def extent(word: cute.Pointer, tensor: cute.Tensor) -> None:
    cute.make_tensor(word, 1)[0] = cutlass.Int64(tensor.shape[0])


def seen(is_marked: bool) -> str:
    word, tensor = ctypes.c_int64(), from_dlpack(torch.zeros(37))
    pointer = make_ptr(cutlass.Int64, ctypes.addressof(word))
    compiled = cute.compile(extent, pointer, from_dlpack(torch.zeros(8)).mark_layout_dynamic())
    try:
        compiled(pointer, tensor.mark_layout_dynamic() if is_marked else tensor)
    except Exception:
        if is_marked:
            raise
        return RIGHT
    return RIGHT if word.value == 37 else f"an extent of {word.value}"


def attempt(call: Callable[[], object]) -> str:
    """What the call returns or raises, on one line."""
    try:
        text = str(call())
    except Exception as error:
        text = f"{type(error).__name__}: {error}"
    return " ".join(re.sub(r"\x1b\[[\d;]*m", "", text).split())


def main() -> int:
    control = attempt(lambda: seen(is_marked=True))
    if control != RIGHT:
        print(f"CANNOT TELL: the control gives {control:.300}")
        return 125
    got = attempt(lambda: seen(is_marked=False))
    if got == RIGHT:
        print(f"RIGHT: got {got}")
        return 0
    is_known = got.startswith("an extent of")
    print(f"{'BUG' if is_known else 'OTHER SYMPTOM'}: got {got:.300}; right is {RIGHT}")
    return 1 if is_known else 125


if __name__ == "__main__":
    sys.exit(main())
