# /// cutecheck
# title = "a tensor's data_ptr and iterator leave out DLPack's byte_offset"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "data_ptr is 8 bytes before the first element"
# workaround = "pass a tensor whose byte_offset is 0, or add the offset yourself"
# no_tripwire = "only the DSL's native code sees DLPack's byte_offset"
# ///
"""DLPack's first element is at data + byte_offset. The DSL prints that address, and passes it to a function.

Control: a byte_offset of 0.
Subject: one of 8.
"""

import ctypes
import os
import re
import sys
import types
from collections.abc import Callable
from typing import Any

for inherited in [name for name in os.environ if name.startswith("CUTE_DSL_")]:
    del os.environ[inherited]

try:
    import torch
    from cutlass.cute.runtime import from_dlpack
except Exception as error:
    print("CANNOT TELL: an import failed:", *str(error).split())
    sys.exit(125)

RIGHT = "4096"


def with_offset(offset: int) -> Any:
    """A 4 x 3 tensor with one word of its DLTensor changed, since torch makes no such view."""
    capsule = torch.zeros(8, 8)[:4, :3].__dlpack__()
    get = ctypes.PYFUNCTYPE(ctypes.POINTER(ctypes.c_int64), ctypes.py_object, ctypes.c_char_p)
    words = get(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
    words[0], words[5] = 4096 - offset, offset  # the memory is never read
    return from_dlpack(types.SimpleNamespace(__dlpack__=lambda **_: capsule))


def attempt(call: Callable[[], object]) -> str:
    """What the call returns or raises, on one line."""
    try:
        text = str(call())
    except Exception as error:
        text = f"{type(error).__name__}: {error}"
    return " ".join(re.sub(r"\x1b\[[\d;]*m", "", text).split())


def main() -> int:
    control = attempt(lambda: with_offset(0).data_ptr)
    if control != RIGHT:
        print(f"CANNOT TELL: the control gives {control:.300}")
        return 125
    got = attempt(lambda: with_offset(8).data_ptr)
    if got == RIGHT:
        print(f"RIGHT: got {got}")
        return 0
    is_known = got == "4088"
    print(f"{'BUG' if is_known else 'OTHER SYMPTOM'}: got {got:.300}; right is {RIGHT}")
    return 1 if is_known else 125


if __name__ == "__main__":
    sys.exit(main())
