# /// cutecheck
# title = "mark_layout_dynamic leaves a negative stride a constant"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "the stride of -8 is not marked"
# workaround = "pass a tensor with positive strides, or compile for each negative stride"
# ///
"""Only the leading stride of 1, and a stride of 0, are documented to stay. A function compiled for a
reversed view then uses its stride for every other tensor.

Control: a stride of 8.
Subject: a stride of -8.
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

RIGHT = "(?{i64},1)"


def with_stride(stride: int) -> Any:
    """A 4 x 3 tensor with one word of its DLTensor changed, since torch makes no such view."""
    capsule = torch.zeros(8, 8)[:4, :3].__dlpack__()
    get = ctypes.PYFUNCTYPE(ctypes.POINTER(ctypes.c_int64), ctypes.py_object, ctypes.c_char_p)
    words = get(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
    ctypes.c_int64.from_address(words[4]).value = stride
    return from_dlpack(types.SimpleNamespace(__dlpack__=lambda **_: capsule))


def marked_strides(stride: int) -> str:
    return str(with_stride(stride).mark_layout_dynamic()).rpartition(":")[2].rstrip(">")


def attempt(call: Callable[[], object]) -> str:
    """What the call returns or raises, on one line."""
    try:
        text = str(call())
    except Exception as error:
        text = f"{type(error).__name__}: {error}"
    return " ".join(re.sub(r"\x1b\[[\d;]*m", "", text).split())


def main() -> int:
    control = attempt(lambda: marked_strides(8))
    if control != RIGHT:
        print(f"CANNOT TELL: the control gives {control:.300}")
        return 125
    got = attempt(lambda: marked_strides(-8))
    if got == RIGHT:
        print(f"RIGHT: got {got}")
        return 0
    is_known = got == "(-8,1)"
    print(f"{'BUG' if is_known else 'OTHER SYMPTOM'}: got {got:.300}; right is {RIGHT}")
    return 1 if is_known else 125


if __name__ == "__main__":
    sys.exit(main())
